#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <system_error>

#include <weft/pack_error.hpp>
#include <weft/serial/enrolment.hpp>

namespace weft {

/// The one customisation point. A plain struct needs none. Specialise it, before the type is first
/// packed, with any of these:
///
///     // Pack a T as some packable R. Giving nothing refuses what was unpacked.
///     static R to_packed(const T&);
///     static std::optional<T> from_packed(R);
///     // Optional: the heap that from_packed will allocate, to charge to an unpack_budget.
///     static std::size_t heap_bytes(const R&);
///
///     // Tell T from other types of the same shape, in described mode.
///     static constexpr std::string_view name = "geo.point";
///     static constexpr std::uint32_t id = 7;
///
///     // For an enum, the values to accept. Required if it has no fixed underlying type.
///     static bool is_valid(std::underlying_type_t<T>);
template <class T>
struct pack_traits {};

template <class T>
concept named_type = requires {
  { pack_traits<T>::name } -> std::convertible_to<std::string_view>;
  std::uint32_t{pack_traits<T>::id};
};

namespace serial {

template <named_type T>
[[nodiscard]] enrolment enrolment_of() {
  // A copy, which the destructors of other static objects can still read.
  static const enrolment once = [] {
    static const registration held{pack_traits<T>::id, pack_traits<T>::name, identity_of<T>()};
    return held.outcome();
  }();
  return once;
}

}  // namespace serial

/// Registers the name and id of `T`, or gives `type_clash` if another type has either. Packing or
/// unpacking a `T` does the same; call this to find a clash at start-up. Safe on any thread, any
/// number of times.
template <named_type T>
[[nodiscard]] std::error_code register_type() {
  return serial::enrolment_of<T>().clashes ? make_error_code(pack_errc::type_clash)
                                           : std::error_code{};
}

}  // namespace weft
