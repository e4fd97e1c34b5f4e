// Packing and unpacking for operations, which report failure by a code and never by throwing.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <system_error>

#include <weft/export.hpp>
#include <weft/pack_buffer.hpp>

namespace weft {
namespace detail {

/// The code for the exception that is being handled, which packing or unpacking threw.
[[nodiscard]] WEFT_EXPORT std::error_code packing_failure() noexcept;

}  // namespace detail

/// Packed items, or the reason why there are none. The buffer is borrowed from a pool of the
/// thread's, since a value is packed before its operation reaches the engine's thread.
class WEFT_EXPORT packed {
 public:
  packed() noexcept = default;
  packed(const packed& other);
  packed(packed&&) noexcept = default;
  packed& operator=(const packed&) = delete;
  packed& operator=(packed&&) noexcept = default;
  ~packed() = default;

  template <packable... T>
  [[nodiscard]] static packed of(pack_mode mode, const T&... items) noexcept {
    packed made;
    try {
      [[maybe_unused]] pack_buffer& into = made.borrow(mode);
      if constexpr (sizeof...(T) > 0) into.pack(items...);
    } catch (...) {
      made.buffer_.reset();
      made.error_ = detail::packing_failure();
    }
    return made;
  }

  [[nodiscard]] std::error_code error() const noexcept { return error_; }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return buffer_ ? buffer_->bytes() : std::span<const std::byte>{};
  }

 private:
  struct give_back {
    void operator()(pack_buffer* used) const noexcept;
  };

  pack_buffer& borrow(pack_mode mode);

  std::unique_ptr<pack_buffer, give_back> buffer_;
  std::error_code error_;
};

/// The last item of `from`, or `T()` and an error.
template <unpackable T>
[[nodiscard]] T unpack_last(pack_reader& from, std::error_code& error) {
  try {
    return from.unpack_last_as<T>(error);
  } catch (const std::bad_alloc&) {
    error = make_error_code(pack_errc::no_memory);  // Unlike `not_enough_memory`, it had an effect.
  } catch (...) {
    error = detail::packing_failure();
  }
  return T();
}

}  // namespace weft
