#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <type_traits>

namespace weft::serial {

/// A type for which every bit pattern is a value, so that any bytes may be loaded into it.
template <class T>
concept scalar = (std::is_integral_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T>;

/// Writes `sizeof(T)` bytes at `to`, which need not be aligned.
template <scalar T>
void store(std::byte* to, T value) noexcept {
  std::memcpy(to, &value, sizeof value);
  if constexpr (std::endian::native == std::endian::big) std::reverse(to, to + sizeof value);
}

/// Reads `sizeof(T)` bytes at `from`, which need not be aligned.
template <scalar T>
[[nodiscard]] T load(const std::byte* from) noexcept {
  std::array<std::byte, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), from, sizeof(T));
  if constexpr (std::endian::native == std::endian::big) std::reverse(bytes.begin(), bytes.end());
  return std::bit_cast<T>(bytes);
}

}  // namespace weft::serial
