// What the initialisers that an aggregate accepts reveal about it. A structured binding of the
// wrong size is a compile error that no constraint can catch, so the size must be sure beforehand.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/pack_traits.hpp>

namespace weft::serial {

inline constexpr std::size_t max_fields = 32;

// These stand for initialisers. None is an aggregate, so nothing mistakes it for a plain struct.
// NOLINTBEGIN(google-explicit-constructor): converting is their whole purpose.

template <std::size_t Index>
struct any_field {
  explicit any_field() = default;

  template <class T>
  operator T() const;
};

/// Fits only a type whose constructor takes anything.
struct no_field {
  explicit no_field() = default;
};

template <class Derived>
struct any_base {
  explicit any_base() = default;

  template <class T>
    requires(std::is_base_of_v<T, Derived> && !std::is_same_v<T, Derived>)
  operator T() const;
};

/// Fits the types that `Test` accepts inside an `Outer`.
template <class Outer, class Test, std::size_t Index>
struct field_if {
  explicit field_if() = default;

  template <class T>
    requires(!std::is_same_v<std::remove_cv_t<T>, Outer> &&
             Test::template accepts<std::remove_cv_t<T>>())
  operator T() const;
};

// NOLINTEND(google-explicit-constructor)

template <class T, class... Initialiser>
concept braces_take = requires { T{std::declval<Initialiser>()...}; };

/// Parentheses, unlike braces, do not spread their initialisers over the elements of an array or
/// the fields of a field.
template <class T, class... Initialiser>
concept parentheses_take =
#ifdef __cpp_aggregate_paren_init
    requires { T(std::declval<Initialiser>()...); };
#else
    braces_take<T, Initialiser...>;
#endif

template <class T, std::size_t... Index>
constexpr bool takes_fields(std::index_sequence<Index...> /*fields*/) {
  return braces_take<T, any_field<Index>...>;
}

/// The most initialisers that `T` accepts: one for each base, field and element of a built-in
/// array. More than `max_fields` if there are too many.
template <class T, std::size_t Count = 0>
constexpr std::size_t count_fields() {
  if constexpr (Count > max_fields || (takes_fields<T>(std::make_index_sequence<Count>{}) &&
                                       !takes_fields<T>(std::make_index_sequence<Count + 1>{}))) {
    return Count;
  } else {
    return count_fields<T, Count + 1>();
  }
}

template <class T>
constexpr bool binds_as_counted();

/// Bases take the first initialisers.
template <class T, std::size_t... Index>
constexpr bool has_base(std::index_sequence<Index...> /*fields*/) {
  return braces_take<T, std::conditional_t<Index == 0, any_base<T>, any_field<Index>>...> &&
         !braces_take<T, std::conditional_t<Index == 0, no_field, any_field<Index>>...>;
}

/// A base of `Derived` that holds `Count` fields.
template <class Derived, std::size_t Count>
struct base_of_size {
  template <class T>
  static constexpr bool accepts() {
    if constexpr (!std::is_base_of_v<T, Derived>) {
      return false;
    } else if constexpr (Count == 0 || std::is_empty_v<T> || !std::is_aggregate_v<T>) {
      return Count == 0 && std::is_empty_v<T>;
    } else {
      return count_fields<T>() == Count && binds_as_counted<T>();
    }
  }
};

/// Whether `T` is only bases, of which the one at `Holder` has all the fields, one for each base.
template <class T, std::size_t Holder, std::size_t... Index>
constexpr bool wraps_base(std::index_sequence<Index...> /*fields*/) {
  return parentheses_take<
      T, field_if<T, base_of_size<T, Index == Holder ? sizeof...(Index) : 0>, Index>...>;
}

/// A union may be anonymous, and so have no name to bind, unless it has `pack_traits`.
struct surely_named {
  template <class T>
  static constexpr bool accepts() {
    return !std::is_union_v<T> || requires(const T& from) { pack_traits<T>::to_packed(from); };
  }
};

template <class T, std::size_t... Index>
constexpr bool has_array_or_union(std::index_sequence<Index...> /*fields*/) {
  return !parentheses_take<T, field_if<T, surely_named, Index>...>;
}

/// The count stops short at a field that `any_field` does not fit, if that field has a default.
template <class T, std::size_t... Index>
constexpr bool has_uncounted_field(std::index_sequence<Index...> /*fields*/) {
  return requires { T{std::declval<any_field<Index>>()..., {}}; };
}

/// Whether a structured binding of the aggregate `T` has `count_fields<T>()` names.
template <class T>
constexpr bool binds_as_counted() {
  constexpr std::size_t count = count_fields<T>();
  constexpr std::make_index_sequence<count> fields;
  if constexpr (count > max_fields) {
    return false;
  } else if constexpr (requires { sizeof(std::tuple_size<T>); }) {
    return std::tuple_size_v<T> == count;
  } else if constexpr (has_base<T>(fields)) {
    return [&]<std::size_t... Holder>(std::index_sequence<Holder...>) {
      return (wraps_base<T, Holder>(fields) || ...);
    }(fields);
  } else {
    return !has_array_or_union<T>(fields) && !has_uncounted_field<T>(fields);
  }
}

}  // namespace weft::serial
