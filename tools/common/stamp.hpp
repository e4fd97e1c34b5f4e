// What is done to each timed message, by weft and by the other libraries in tools/compare. A serial
// number goes into each cache line and is checked, so the bytes really cross between the cores.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>

namespace weft::tool {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t word = sizeof(std::uint64_t);
inline constexpr std::size_t widest_window = 64;

/// Up to 64 messages, and up to 16 MiB, in flight.
inline std::size_t window_for(std::size_t size) {
  return std::clamp<std::size_t>((16 << 20) / std::max<std::size_t>(size, 1), 1, widest_window);
}

[[noreturn]] inline void reject_message() {
  throw std::runtime_error{"a message arrived damaged or out of order"};
}

inline void stamp_lines(std::span<std::byte> message, std::uint64_t serial) {
  for (std::size_t at = 0; at + word <= message.size(); at += cache_line) {
    std::memcpy(message.data() + at, &serial, word);
  }
}

inline void check_lines(std::span<const std::byte> message, std::uint64_t serial) {
  std::uint64_t wrong = 0;
  for (std::size_t at = 0; at + word <= message.size(); at += cache_line) {
    std::uint64_t found = 0;
    std::memcpy(&found, message.data() + at, word);
    wrong |= found ^ serial;
  }
  if (wrong != 0) reject_message();
}

}  // namespace weft::tool
