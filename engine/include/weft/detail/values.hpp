// The operations that send and receive values.
#pragma once

#include <cstdint>
#include <tuple>

#include <weft/detail/messaging.hpp>
#include <weft/detail/packed.hpp>

namespace weft::detail {

class value_send : public send_operation {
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
class packed_receive : public receive_operation {
 public:
  packed_receive(handle subject, match what, receipt* about) noexcept
      : receive_operation{std::move(subject), mode::owning, what}, about_{about} {}

 protected:
  ~packed_receive() = default;

  /// Frees the bytes, and fills in the caller's receipt.
  void conclude() noexcept;

 private:
  receipt* about_;
};

template <class T>
class value_receive : public packed_receive {
 public:
  using signature = void(std::error_code, T);
  using packed_receive::packed_receive;

  std::tuple<T> take_results() {
    std::tuple<T> got{error ? T() : unpack_last<T>(pack_reader{owned.bytes}, error)};
    conclude();
    return got;
  }

 protected:
  ~value_receive() = default;
};

}  // namespace weft::detail
