// Who keeps what alive:
//
//   peer, receipt, message,                          the io_context's service
//   arrival, operation                                          |
//          |                                                    v
//          +--> lease --------------> core <---------------- progress
//                 :                    |                (all that needs Asio)
//                 : counted by         v
//                 +. . . . . . . > connection
//
// Solid arrows own. A lease may end on any thread; the core hears of it through its inbox.
#pragma once

#include <sys/single_threaded.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <system_error>
#include <utility>

#include <asio/any_io_executor.hpp>

#include <weft/detail/asio_settings.hpp>
#include <weft/export.hpp>
#include <weft/memory/block_cache.hpp>
#include <weft/memory/intrusive_list.hpp>
#include <weft/memory/spare_memory.hpp>

namespace weft::detail {

class connection;

/// The part of an engine's core that the templates in the public headers use.
struct context {
  static constexpr std::size_t cached_bytes = 64 << 20;

  asio::any_io_executor executor;  ///< Empty once its execution context has shut down.
  const std::error_code success;   ///< Copying it spares the call that making one costs.
  memory::block_cache blocks{cached_bytes};
  memory::spare_memory spare;  ///< For operations.
  std::size_t unpacked_limit_bytes = 0;
};

/// A request to an engine, from any thread. It is part of what it is about, so it needs no memory.
struct mail : memory::list_hook<mail> {
  enum class kind : std::uint8_t { start, start_cancelled, cancel, end_lease, put_back, discard };

  kind asks{};
};

/// Keeps a connection open, or with none, stands for the whole engine. It is part of that, and may
/// be taken up again while the news that its last holder has let go is still on its way.
struct lease : mail {
  explicit lease(connection* of) noexcept : leased{of} {}

  std::shared_ptr<context> home;  ///< While there are `terms`.
  connection* const leased;
  std::atomic<std::size_t> holders = 0;
  std::atomic<std::size_t> terms = 0;  ///< Times that it was taken up, whose end is not yet known.
  std::size_t posted_ends = 0;         ///< Guarded by the inbox.
};

/// Shares a lease. Every message copies one, so it counts with plain instructions for as long as
/// the process has one thread, and unlike `std::shared_ptr` it lets go without a call.
class lease_ptr {
 public:
  lease_ptr() noexcept = default;
  /// Takes over one of its holders.
  explicit lease_ptr(lease& counted) noexcept : held_{&counted} {}
  lease_ptr(const lease_ptr& other) noexcept : held_{other.held_} {
    if (held_ != nullptr) add(1);
  }
  lease_ptr(lease_ptr&& other) noexcept : held_{std::exchange(other.held_, nullptr)} {}
  lease_ptr& operator=(lease_ptr other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  [[gnu::always_inline]] ~lease_ptr() {
    if (held_ != nullptr && add(SIZE_MAX) == 0) end(*held_);
  }

  [[nodiscard]] lease* get() const noexcept { return held_; }
  lease* operator->() const noexcept { return held_; }
  explicit operator bool() const noexcept { return held_ != nullptr; }
  friend bool operator==(const lease_ptr&, const lease_ptr&) = default;

 private:
  // NOLINTNEXTLINE(readability-make-member-function-const,modernize-use-nodiscard)
  [[gnu::always_inline]] std::size_t add(std::size_t change) noexcept {
    std::atomic<std::size_t>& count = held_->holders;
    if (__libc_single_threaded == 0)
      return count.fetch_add(change, std::memory_order_acq_rel) + change;
    const std::size_t changed = count.load(std::memory_order_relaxed) + change;
    count.store(changed, std::memory_order_relaxed);
    return changed;
  }
  WEFT_EXPORT static void end(lease& unheld) noexcept;

  lease* held_ = nullptr;
};

[[noreturn]] WEFT_EXPORT void throw_empty_handle();

/// One channel of a peer, or of all an engine's peers.
struct handle {
  handle() noexcept = default;
  // NOLINTNEXTLINE(*-explicit-*): written in braces wherever one is made
  handle(lease_ptr subject, std::uint16_t number = 0) noexcept
      : held{std::move(subject)}, channel{number} {}
  handle(const handle&) noexcept = default;
  handle(handle&&) noexcept = default;
  handle& operator=(const handle&) noexcept = default;
  handle& operator=(handle&&) noexcept = default;
  /// Most have been moved from, and then this is nothing.
  [[gnu::always_inline]] ~handle() = default;

  /// Throws `std::logic_error` if the handle is empty.
  [[nodiscard]] const handle& checked() const {
    if (!held) throw_empty_handle();
    return *this;
  }

  lease_ptr held;
  std::uint16_t channel = 0;
};

}  // namespace weft::detail
