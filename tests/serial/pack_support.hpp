#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <sstream>
#include <string>
#include <system_error>
#include <vector>

#include <doctest/doctest.h>

#include <weft/pack_buffer.hpp>

namespace weft::sample {

using byte_vector = std::vector<std::byte>;

inline constexpr std::array both_modes{pack_mode::described, pack_mode::compact};
inline const std::error_code no_error;

inline pack_buffer packed(pack_mode mode, const auto&... items) {
  pack_buffer buffer{mode};
  buffer.pack(items...);
  return buffer;
}

inline pack_buffer described(const auto&... items) {
  return packed(pack_mode::described, items...);
}

/// From text such as "01 ff".
inline byte_vector from_hex(const std::string& text) {
  std::istringstream digits{text};
  byte_vector bytes;
  for (unsigned next = 0; digits >> std::hex >> next;)
    bytes.push_back(static_cast<std::byte>(next));
  return bytes;
}

/// Any bytes behind a sound header.
inline byte_vector with_header(pack_mode mode, std::span<const std::byte> items) {
  byte_vector bytes(serial::header_bytes + items.size());
  serial::store(bytes.data(), serial::header_word(mode, bytes.size()));
  std::ranges::copy(items, std::span{bytes}.subspan(serial::header_bytes).begin());
  return bytes;
}

template <class T>
std::error_code error_as(std::span<const std::byte> bytes) {
  auto target = T();
  return unpack(bytes, target);
}

template <class T>
T unpacked(const pack_buffer& buffer) {
  std::error_code error;
  auto made = unpack_as<T>(buffer.bytes(), error);
  REQUIRE(error == no_error);
  return made;
}

/// What a function throws.
inline std::error_code thrown_by(auto function) {
  try {
    function();
  } catch (const std::system_error& failure) {
    return failure.code();
  }
  return {};
}

/// Counts the bytes that containers of any type ask it for.
inline std::size_t counted_bytes = 0;

template <class T>
struct counting_allocator {
  using value_type = T;

  counting_allocator() = default;
  template <class Other>
  explicit counting_allocator(const counting_allocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    counted_bytes += count * sizeof(T);
    return std::allocator<T>{}.allocate(count);
  }
  void deallocate(T* memory, std::size_t count) { std::allocator<T>{}.deallocate(memory, count); }
  bool operator==(const counting_allocator&) const = default;
};

template <class T>
using counted_vector = std::vector<T, counting_allocator<T>>;

}  // namespace weft::sample
