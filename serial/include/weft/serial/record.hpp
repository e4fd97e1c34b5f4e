// Records of fixed layout. A record names its fields once, and its size, encoder and decoder
// follow:
//
//   struct greeting {
//     std::uint16_t version;
//     std::array<std::byte, 16> nonce;
//     static constexpr auto fields = std::tuple{&greeting::version, &greeting::nonce};
//   };
//
// Fields are scalars, byte arrays or records. They are little-endian, with no padding.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <tuple>

#include <weft/serial/little_endian.hpp>

namespace weft::serial {

template <class T>
concept record = requires { T::fields; };

template <class T>
concept byte_array = std::is_same_v<T, std::array<std::byte, sizeof(T)>>;

template <class T>
concept encodable = scalar<T> || byte_array<T> || record<T>;

/// How many bytes a `T` takes when encoded.
template <encodable T>
inline constexpr std::size_t size_of = sizeof(T);

template <encodable T>
  requires record<T>
inline constexpr std::size_t size_of<T> = std::apply(
    []<class... Field>(Field T::*...) { return (size_of<Field> + ... + std::size_t{0}); },
    T::fields);

/// Writes `value` at `to`, which has room for it, and returns the position after it.
template <encodable T>
std::byte* encode(std::byte* to, const T& value) noexcept {
  if constexpr (scalar<T>) {
    store(to, value);
  } else if constexpr (byte_array<T>) {
    std::memcpy(to, value.data(), sizeof value);
  } else {
    std::apply([&, at = to](auto... field) mutable { ((at = encode(at, value.*field)), ...); },
               T::fields);
  }
  return to + size_of<T>;
}

/// Reads `value` at `from`, which holds all of it, and returns the position after it.
template <encodable T>
const std::byte* decode(const std::byte* from, T& value) noexcept {
  if constexpr (scalar<T>) {
    value = load<T>(from);
  } else if constexpr (byte_array<T>) {
    std::memcpy(value.data(), from, sizeof value);
  } else {
    std::apply([&, at = from](auto... field) mutable { ((at = decode(at, value.*field)), ...); },
               T::fields);
  }
  return from + size_of<T>;
}

/// The values, encoded one after another.
template <encodable... T>
[[nodiscard]] auto encoded(const T&... values) noexcept {
  std::array<std::byte, (size_of<T> + ...)> bytes{};
  std::byte* at = bytes.data();
  ((at = encode(at, values)), ...);
  return bytes;
}

/// Takes a `T` off the front of untrusted bytes. If they are too few, takes nothing.
template <encodable T>
[[nodiscard]] std::optional<T> take(std::span<const std::byte>& bytes) noexcept {
  if (bytes.size() < size_of<T>) return std::nullopt;
  T value{};
  decode(bytes.data(), value);
  bytes = bytes.subspan(size_of<T>);
  return value;
}

}  // namespace weft::serial
