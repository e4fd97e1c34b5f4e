// How C++'s arithmetic types map onto the format's ten numbers.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include <weft/export.hpp>
#include <weft/pack_type.hpp>
#include <weft/serial/little_endian.hpp>

namespace weft::serial {

static_assert(std::numeric_limits<float>::is_iec559 && std::numeric_limits<double>::is_iec559);

/// `wchar_t` and `long double` are left out because they differ between hosts.
template <class T>
concept number =
    std::same_as<T, float> || std::same_as<T, double> ||
    (std::integral<T> && sizeof(T) <= 8 && !std::same_as<T, bool> && !std::same_as<T, wchar_t>);

/// A type that packs as its own bits, any of which are valid.
template <class T>
concept flat = number<T> || std::same_as<T, std::byte>;

template <flat T>
inline constexpr pack_type tag_of = [] {
  if (std::same_as<T, std::byte>) return pack_type::byte;
  if (std::floating_point<T>) return sizeof(T) == 4 ? pack_type::float32 : pack_type::float64;
  // Hosts disagree on the sign of plain char, and their buffers must not.
  const bool has_sign = std::is_signed_v<T> && !std::same_as<T, char>;
  const pack_type narrowest = has_sign ? pack_type::int8 : pack_type::uint8;
  return static_cast<pack_type>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
}();

template <flat T>
using bits_of =
    std::conditional_t<std::floating_point<T>,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>, T>;

template <flat T>
void store_flat(std::byte* to, T from) noexcept {
  store(to, std::bit_cast<bits_of<T>>(from));
}

template <flat T>
[[nodiscard]] T load_flat(const std::byte* from) noexcept {
  return std::bit_cast<T>(load<bits_of<T>>(from));
}

/// Whether an array of `T` in memory is already in the format's byte order.
template <flat T>
inline constexpr bool copies_as_is = sizeof(T) == 1 || std::endian::native == std::endian::little;

/// Packed bytes or numbers of one type, side by side.
struct run {
  pack_type element = pack_type::none;
  std::size_t count = 0;
  const std::byte* data = nullptr;
};

/// Whether each of these integers fits the integer type `wanted`.
[[nodiscard]] WEFT_EXPORT bool all_fit(const run& integers, pack_type wanted) noexcept;

/// Fills `to`, an array of the host's `wanted`, with integers that fit it.
WEFT_EXPORT void convert(const run& integers, pack_type wanted, std::span<std::byte> to) noexcept;

}  // namespace weft::serial
