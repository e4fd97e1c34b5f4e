// The operations on lent memory.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <weft/detail/operation.hpp>
#include <weft/export.hpp>
#include <weft/remote_handle.hpp>

namespace weft::memory {
class region_record;
}

namespace weft::detail {

class issued_access;

/// A read or write of a peer's memory.
class WEFT_EXPORT access_operation : public operation {
 public:
  access_operation(handle subject, access how, remote_handle what, extents where,
                   std::optional<notification> then) noexcept
      : operation{std::move(subject)},
        direction{how},
        granted{what},
        remote{std::move(where)},
        notifies{then} {}

  void begin() final;
  [[nodiscard]] bool withdraw() final;
  // Once it is issued, the bytes may come to be in place while the notification is not sent.
  void on_cancellation(asio::cancellation_type asked) final {
    if (allows_effects(asked) || !notifies || (!foreign && issued == nullptr)) cancel();
  }

  access direction;
  remote_handle granted;
  extents remote;
  const std::optional<notification> notifies;
  issued_access* issued = nullptr;

 protected:
  ~access_operation() = default;
};

class WEFT_EXPORT revoke_operation : public operation {
 public:
  revoke_operation(handle subject, std::uint64_t grant_id) noexcept
      : operation{std::move(subject)}, id_{grant_id} {}

  void begin() final;
  void on_cancellation(asio::cancellation_type asked) final {
    if (allows_effects(asked)) cancel();
  }

 protected:
  ~revoke_operation() = default;

 private:
  std::uint64_t id_;
};

/// A region that has yet to be released. Destroying this releases it at once.
class WEFT_EXPORT region_owner {
 public:
  region_owner() noexcept = default;
  region_owner(handle of, memory::region_record& owned) noexcept
      : engine{std::move(of)}, record{&owned} {}
  region_owner(region_owner&& other) noexcept
      : engine{std::move(other.engine)}, record{std::exchange(other.record, nullptr)} {}
  region_owner& operator=(region_owner&& other) noexcept {
    region_owner replaced{std::move(other)};
    std::swap(engine, replaced.engine);
    std::swap(record, replaced.record);
    return *this;
  }
  ~region_owner();

  handle engine;
  memory::region_record* record = nullptr;
};

class WEFT_EXPORT release_operation : public operation {
 public:
  release_operation(handle subject, region_owner released) noexcept
      : operation{std::move(subject)}, region_{std::move(released)} {}

  void begin() final;
  [[nodiscard]] bool withdraw() final;
  void on_cancellation(asio::cancellation_type asked) final {
    if (is_terminal(asked)) cancel();
  }

 protected:
  ~release_operation() = default;

 private:
  region_owner region_;
  memory::region_record* awaited_ = nullptr;
};

}  // namespace weft::detail
