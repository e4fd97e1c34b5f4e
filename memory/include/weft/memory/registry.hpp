#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

#include <weft/memory/call_site.hpp>
#include <weft/memory/interval_tree.hpp>
#include <weft/memory/intrusive_list.hpp>
#include <weft/memory/pages.hpp>
#include <weft/memory/registration.hpp>

namespace weft::memory {

class registry;

/// One region: memory that stays where it is, and so can stay registered.
class region_record : public list_hook<> {
 public:
  [[nodiscard]] bool allocated() const noexcept { return !pool_pages_.bytes().empty(); }

  std::span<std::byte> bytes;
  call_site made_at;
  /// Called once it has been released and nothing uses it.
  std::function<void()> on_unused;

 private:
  friend class registry;

  registry* registry_ = nullptr;
  pages pool_pages_;  // Empty for the application's own memory. Goes after the registrations.
  std::vector<std::pair<registrar*, registration>> registrations_;
  std::size_t pins_ = 0;
  bool released_ = false;
};

/// The regions of one engine, and every registration of a user's memory with a device.
///
/// Only a region is ever found by its address, and only until it is released. Any other memory is
/// registered afresh for each use, since it may have been mapped anew.
class registry {
 public:
  /// Of the released allocations that stay registered for reuse.
  struct caps {
    std::size_t count;
    std::size_t bytes;
  };

  struct unpin {
    void operator()(region_record* pinned) const noexcept;
  };
  /// Keeps a region's memory and registrations, even once it has been released.
  using pin = std::unique_ptr<region_record, unpin>;

  explicit registry(caps idle) : caps_{idle} {}
  registry(const registry&) = delete;
  registry& operator=(const registry&) = delete;
  ~registry();

  /// Throws `std::system_error`.
  [[nodiscard]] region_record& allocate(std::size_t size, call_site where);
  [[nodiscard]] region_record& adopt(std::span<std::byte> bytes, call_site where);
  void release(region_record& region) noexcept;

  [[nodiscard]] bool empty() const noexcept { return tree_.empty(); }
  /// Null if no one region holds all of `bytes`.
  [[nodiscard]] region_record* covering(std::span<const std::byte> bytes) const noexcept;
  [[nodiscard]] static pin pinned(region_record& region) noexcept {
    ++region.pins_;
    return pin{&region};
  }

  void attach(registrar& device) { devices_.push_back(&device); }
  /// Undoes every region's registration with `device`, which is closing and has no transfers.
  void detach(registrar& device) noexcept;

  /// A share of the registration of the region that holds `bytes`, or else a new one.
  [[nodiscard]] registration register_memory(registrar& device, std::span<const std::byte> bytes,
                                             access wanted, std::error_code& error);
  /// Registers with every device, or on failure with none that it had not been registered with.
  [[nodiscard]] std::error_code register_everywhere(region_record& region);

  /// Oldest first.
  [[nodiscard]] const intrusive_list<region_record>& alive() const noexcept { return alive_; }
  [[nodiscard]] std::uint64_t registrations_made() const noexcept { return made_; }
  [[nodiscard]] std::uint64_t registrations_reused() const noexcept { return reused_; }
  [[nodiscard]] std::size_t idle_bytes() const noexcept { return idle_.bytes; }

 private:
  region_record& admit(std::unique_ptr<region_record> region, std::span<std::byte> bytes,
                       call_site where);
  const registration* registration_of(region_record& region, registrar& device,
                                      std::error_code& error);
  void retire(region_record& unused) noexcept;
  std::unique_ptr<region_record> take_idle(region_record& idle) noexcept;

  caps caps_;
  caps idle_{0, 0};
  interval_tree<region_record> tree_;
  std::vector<registrar*> devices_;
  // The registry owns each record, and each is in one of these.
  intrusive_list<region_record> alive_;
  intrusive_list<region_record> pinned_after_release_;
  intrusive_list<region_record> cached_;  // Most recently released first.
  std::uint64_t made_ = 0;
  std::uint64_t reused_ = 0;
};

}  // namespace weft::memory
