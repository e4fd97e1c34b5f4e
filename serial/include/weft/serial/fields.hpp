// The fields of a plain struct, found with no help from its author. Their number is the most
// initialisers that it accepts, and a structured binding of that size then names them.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::serial {

inline constexpr std::size_t max_fields = 32;

template <std::size_t Index>
struct any_field {
  /// Not an aggregate, so that nothing mistakes it for a plain struct.
  explicit any_field() = default;

  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor): converting is its whole purpose.
};

template <class T, class Indices>
inline constexpr bool braces_take = false;

template <class T, std::size_t... Index>
inline constexpr bool braces_take<T, std::index_sequence<Index...>> =
    requires { T{std::declval<any_field<Index>>()...}; };

/// More than `max_fields` if there are too many.
template <class T, std::size_t Count = 0>
constexpr std::size_t count_fields() {
  if constexpr (Count > max_fields || (braces_take<T, std::make_index_sequence<Count>> &&
                                       !braces_take<T, std::make_index_sequence<Count + 1>>)) {
    return Count;
  } else {
    return count_fields<T, Count + 1>();
  }
}

template <class T>
concept plain_struct =
    std::is_class_v<T> && std::is_aggregate_v<T> && count_fields<T>() <= max_fields;

template <std::size_t Count>
using field_count = std::integral_constant<std::size_t, Count>;

inline std::tuple<> tie_fields(const auto& /*object*/, field_count<0> /*count*/) { return {}; }

// C++20 cannot bind a pack, so each size is spelled out. If the compiler stops here, the struct has
// a base class, a bit-field or a built-in array: use std::array, or specialise weft::pack_traits.
#define WEFT_TIE_FIELDS(count, ...)                          \
  inline auto tie_fields(auto& object, field_count<count>) { \
    auto& [__VA_ARGS__] = object;                            \
    return std::tie(__VA_ARGS__);                            \
  }

WEFT_TIE_FIELDS(1, a)
WEFT_TIE_FIELDS(2, a, b)
WEFT_TIE_FIELDS(3, a, b, c)
WEFT_TIE_FIELDS(4, a, b, c, d)
WEFT_TIE_FIELDS(5, a, b, c, d, e)
WEFT_TIE_FIELDS(6, a, b, c, d, e, f)
WEFT_TIE_FIELDS(7, a, b, c, d, e, f, g)
WEFT_TIE_FIELDS(8, a, b, c, d, e, f, g, h)
WEFT_TIE_FIELDS(9, a, b, c, d, e, f, g, h, i)
WEFT_TIE_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
WEFT_TIE_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
WEFT_TIE_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
WEFT_TIE_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
WEFT_TIE_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
WEFT_TIE_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
WEFT_TIE_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
WEFT_TIE_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
WEFT_TIE_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
WEFT_TIE_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
WEFT_TIE_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
WEFT_TIE_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
WEFT_TIE_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
WEFT_TIE_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
WEFT_TIE_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
WEFT_TIE_FIELDS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
WEFT_TIE_FIELDS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
WEFT_TIE_FIELDS(27, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                aa)
WEFT_TIE_FIELDS(28, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                aa, ab)
WEFT_TIE_FIELDS(29, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                aa, ab, ac)
WEFT_TIE_FIELDS(30, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                aa, ab, ac, ad)
WEFT_TIE_FIELDS(31, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                aa, ab, ac, ad, ae)
WEFT_TIE_FIELDS(32, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
                aa, ab, ac, ad, ae, af)

#undef WEFT_TIE_FIELDS

/// A tuple of references to the fields.
template <class T>
inline auto fields_of(T& object) {
  return tie_fields(object, field_count<count_fields<std::remove_const_t<T>>()>{});
}

}  // namespace weft::serial
