// The fields of a plain struct, found with no help from its author. Their number is the most
// initialisers that it accepts, and a structured binding of that size then names them.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/serial/aggregate.hpp>

namespace weft::serial {

template <std::size_t Count>
using field_count = std::integral_constant<std::size_t, Count>;

inline std::tuple<> tie_fields(const auto& /*object*/, field_count<0> /*count*/) { return {}; }

/// Takes only what has an address, which a bit-field has not. Without `volatile`, the reference
/// would bind to a copy.
template <class... T>
void refer_to(const volatile T&... fields);

// Only C++26 can bind a pack, so each size is spelled out. Each gives void if there is a bit-field.
#define WEFT_TIE_FIELDS(count, ...)                                                          \
  inline auto tie_fields(auto& object, field_count<count>) {                                 \
    auto& [__VA_ARGS__] = object;                                                            \
    if constexpr (requires { serial::refer_to(__VA_ARGS__); }) return std::tie(__VA_ARGS__); \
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

template <class T>
concept plain_struct = std::is_class_v<T> && std::is_aggregate_v<T> && binds_as_counted<T>() &&
                       !std::is_void_v<decltype(serial::fields_of(std::declval<T&>()))>;

}  // namespace weft::serial
