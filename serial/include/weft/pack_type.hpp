// The vocabulary of the pack format. Stored buffers hold these numbers, so none ever changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <weft/export.hpp>

namespace weft {

/// The format that this release writes. Every later release reads it.
inline constexpr unsigned pack_format_version = 1;

/// How many optionals, variants, tuples, lists, maps and named types may enclose one another.
inline constexpr unsigned max_pack_nesting = 128;

enum class pack_mode : std::uint8_t {
  described = 0,  ///< Each item has a tag, so a wrong type is an error.
  compact = 1,    ///< No tags. The reader must ask for exactly the types that were packed.
};

/// The tag of a described item.
enum class pack_type : std::uint8_t {
  none = 0x00,  ///< Never in a buffer.

  boolean = 0x01,
  byte = 0x02,
  int8 = 0x03,
  int16 = 0x04,
  int32 = 0x05,
  int64 = 0x06,
  uint8 = 0x07,
  uint16 = 0x08,
  uint32 = 0x09,
  uint64 = 0x0a,
  float32 = 0x0b,
  float64 = 0x0c,

  string = 0x10,
  blob = 0x11,    ///< A sequence of `std::byte`.
  buffer = 0x12,  ///< A nested `pack_buffer`.
  array = 0x13,   ///< A sequence of numbers of one type.

  enumeration = 0x20,
  duration = 0x21,
  optional = 0x22,
  variant = 0x23,
  tuple = 0x24,  ///< Also a pair or a struct.
  list = 0x25,   ///< A sequence of anything but bytes or numbers.
  map = 0x26,
  named = 0x27,  ///< A user's type with a registered id.
};

/// Such as "int32" or "string".
[[nodiscard]] WEFT_EXPORT std::string_view name_of(pack_type type) noexcept;

/// What an item is, as far as its first bytes tell.
struct item_info {
  pack_type type = pack_type::none;
  /// The bytes of a string, blob or buffer; the elements of an array, list or tuple; the entries
  /// of a map; 0 or 1 for an optional; otherwise 1. Never more than the bytes that are left.
  std::size_t count = 0;
  /// The type of the numbers in an array, enumeration or duration.
  pack_type element = pack_type::none;
  /// The id of a named type, or the index of a variant's alternative.
  std::uint32_t id = 0;

  friend bool operator==(const item_info&, const item_info&) = default;
};

namespace serial {

[[nodiscard]] constexpr bool is_integer(pack_type type) noexcept {
  return type >= pack_type::int8 && type <= pack_type::uint64;
}

[[nodiscard]] constexpr bool is_number(pack_type type) noexcept {
  return type >= pack_type::int8 && type <= pack_type::float64;
}

/// The size of a boolean, a byte or a number.
[[nodiscard]] constexpr std::size_t width_of(pack_type type) noexcept {
  if (is_integer(type)) {
    return std::size_t{1} << (static_cast<unsigned>(type) -
                              static_cast<unsigned>(pack_type::int8)) %
                                 4;
  }
  return type == pack_type::float64 ? 8 : type == pack_type::float32 ? 4 : 1;
}

}  // namespace serial
}  // namespace weft
