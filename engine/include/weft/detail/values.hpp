// The operations that send and receive values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include <weft/detail/messaging.hpp>
#include <weft/export.hpp>
#include <weft/packed.hpp>

namespace weft::detail {

class WEFT_EXPORT value_send : public send_operation {
 public:
  value_send(handle subject, std::uint64_t sent_tag, packed value) noexcept
      : send_operation{std::move(subject), sent_tag}, value_{std::move(value)} {}

  void begin() final;

 protected:
  ~value_send() = default;

 private:
  packed value_;
  part whole_;
};

/// The part of a `value_receive` that is the same for every type.
class WEFT_EXPORT packed_receive : public receive_operation {
 public:
  // NOLINTNEXTLINE(*-member-init): the room is written before it is read
  packed_receive(handle subject, match what, receipt* about) noexcept
      : receive_operation{std::move(subject), mode::owning, what}, about_{about} {
    bytes = {{&room_part_, 1}, room_.size()};
  }

 protected:
  ~packed_receive() = default;

  [[nodiscard]] pack_reader reader() const noexcept {
    if (error) return pack_reader{{}};
    return pack_reader{owned.block ? owned.bytes : room_part_.first(size),
                       unpack_budget{target.engine().unpacked_limit_bytes}};
  }
  /// Frees the bytes, and fills in the caller's receipt.
  void conclude() noexcept;

 private:
  receipt* about_;
  std::array<std::byte, 256> room_;  // Spares a small message that is at hand from being stored.
  part room_part_{room_};
};

template <class T>
class value_receive : public packed_receive {
 public:
  using signature = void(std::error_code, T);
  using packed_receive::packed_receive;

  std::tuple<T> take_results() {
    pack_reader from = reader();
    std::tuple<T> got{error ? T() : unpack_last<T>(from, error)};
    conclude();
    return got;
  }

 protected:
  ~value_receive() = default;
};

}  // namespace weft::detail
