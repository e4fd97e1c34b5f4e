#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

#include <weft/export.hpp>
#include <weft/pack_type.hpp>

namespace weft {

/// Why packing, unpacking or arithmetic failed. These are error conditions: compare a code with
/// them by `==`, and not by its `value()`, which for `wrong_type` also holds the two types.
enum class pack_errc : std::uint8_t {
  not_a_buffer = 1,  ///< The bytes do not start with a pack buffer's header.
  unknown_version,   ///< A later release wrote them.
  truncated,         ///< They end before the header, an item or a count says that they do.
  trailing_bytes,    ///< They go on after the end of the buffer, or of the items asked for.
  malformed,         ///< They hold a tag, count or flag that weft never writes.
  end_of_buffer,     ///< Every item has been unpacked.
  not_described,     ///< The operation needs tags, and the buffer is compact.
  too_deep,          ///< Nesting passes `max_pack_nesting`.

  wrong_type,      ///< The message names the type asked for and the type found.
  wrong_count,     ///< A struct, tuple or fixed array has another number of elements.
  wrong_unit,      ///< A duration has another period.
  out_of_range,    ///< An integer does not fit the type asked for.
  invalid_value,   ///< A variant has no such alternative, or `pack_traits` refused the value.
  duplicate_key,   ///< In a map.
  colliding_keys,  ///< So many keys share a hash bucket that unpacking would take quadratic time.
  type_clash,      ///< Another type has registered the same name or id.

  not_a_number,
  mixed_types,
  division_by_zero,
  overflow,

  null_string,  ///< A C string to be packed is a null pointer.
  over_budget,  ///< Unpacking would take more memory than its `unpack_budget`.
  no_memory,    ///< An allocation failed as a typed receive or a call unpacked its message.
};

[[nodiscard]] WEFT_EXPORT const std::error_category& pack_category() noexcept;

[[nodiscard]] inline std::error_code make_error_code(pack_errc error) noexcept {
  return {static_cast<int>(error), pack_category()};
}

[[nodiscard]] inline std::error_condition make_error_condition(pack_errc error) noexcept {
  return {static_cast<int>(error), pack_category()};
}

namespace serial {

/// A type in 15 bits, so that an error code has room for two: a tag, an array of some tag, or a
/// place in the registry of named types.
enum class type_code : std::uint16_t { first_array = 0x80, first_named = 0x100, limit = 0x8000 };

[[nodiscard]] constexpr type_code code_of(pack_type type) noexcept {
  return static_cast<type_code>(type);
}

[[nodiscard]] constexpr type_code code_of_array(pack_type element) noexcept {
  return static_cast<type_code>(static_cast<int>(type_code::first_array) +
                                static_cast<int>(element));
}

/// The value of an error code in `pack_category()`, or 0. Unlike a code, it costs nothing to make.
using status = int;

[[nodiscard]] constexpr status status_of(pack_errc error) noexcept {
  return static_cast<status>(error);
}

[[nodiscard]] WEFT_EXPORT status wrong_type(type_code wanted, type_code found) noexcept;

[[nodiscard]] inline std::error_code error_of(status outcome) noexcept {
  return outcome == 0 ? std::error_code{} : std::error_code{outcome, pack_category()};
}

[[noreturn]] WEFT_EXPORT void throw_error(pack_errc error);

}  // namespace serial
}  // namespace weft

template <>
struct std::is_error_condition_enum<weft::pack_errc> : std::true_type {};
