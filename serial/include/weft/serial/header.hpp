// The eight bytes that start every pack buffer: a mark, the version and mode, and the size of the
// items. With the size there, even a buffer cut between two items is seen to be cut.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/export.hpp>
#include <weft/pack_error.hpp>
#include <weft/pack_type.hpp>
#include <weft/serial/little_endian.hpp>

namespace weft::serial {

inline constexpr std::size_t header_bytes = 8;
/// No UTF-8 text holds this byte.
inline constexpr std::uint8_t header_mark = 0xf7;
inline constexpr std::uint64_t max_buffer_bytes = std::uint64_t{1} << 48;

[[nodiscard]] constexpr std::uint64_t header_word(pack_mode mode, std::size_t size) noexcept {
  return header_mark | static_cast<std::uint64_t>(mode) << 8 | pack_format_version << 12 |
         std::uint64_t{size - header_bytes} << 16;
}

/// The mode of a buffer whose header has been checked.
[[nodiscard]] inline pack_mode mode_of(std::span<const std::byte> buffer) noexcept {
  return static_cast<pack_mode>(buffer[1] & std::byte{1});
}

[[nodiscard]] WEFT_EXPORT status diagnose_header(std::span<const std::byte> bytes) noexcept;

/// Whether `bytes` are exactly one buffer. Does not look at its items.
[[nodiscard]] inline status check_header(std::span<const std::byte> bytes) noexcept {
  const bool sound = bytes.size() >= header_bytes &&
                     load<std::uint64_t>(bytes.data()) == header_word(mode_of(bytes), bytes.size());
  return sound ? 0 : diagnose_header(bytes);
}

}  // namespace weft::serial
