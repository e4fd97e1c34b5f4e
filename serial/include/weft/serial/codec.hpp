// A codec packs and unpacks one type. It has:
//
//   parts                      the types inside it
//   able                       what can be done with it, if its parts allow
//   least_bytes(described)     a bound on its packed size, without what its containers hold
//   write(sink, at, from)      returns the position after the item
//   read(source, at, to)       the same, or null; it charges the source before it allocates
//   may_own(from, at)          optional: whether `at` may point into memory that it owns
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/pack_traits.hpp>
#include <weft/serial/sink.hpp>
#include <weft/serial/source.hpp>

namespace weft::serial {

/// Each includes those before it.
enum class ability : std::uint8_t { none, pack, view, own };

template <class... T>
struct type_list {};

template <ability Able, class... Parts>
struct basic_codec {
  using parts = type_list<Parts...>;
  static constexpr ability able = Able;
  static constexpr std::size_t least_bytes(bool /*described*/) { return 1; }
};

/// The codec that a type has by its shape alone.
template <class T>
struct shape_codec : basic_codec<ability::none> {};

template <class T>
struct converting_codec;

template <class T>
struct naming_codec;

template <class T>
concept converted_type = requires(const T& from) { pack_traits<T>::to_packed(from); };

template <class T>
using unnamed_codec = std::conditional_t<converted_type<T>, converting_codec<T>, shape_codec<T>>;

template <class T>
using codec = std::conditional_t<named_type<T>, naming_codec<T>, unnamed_codec<T>>;

/// The least ability among `T` and everything inside it. `Outer` ends the search in a type that
/// contains itself.
template <class T, class... Outer>
constexpr ability ability_of() {
  using bare = std::remove_cvref_t<T>;
  if constexpr ((std::same_as<T, Outer> || ...)) {
    return ability::own;
  } else {
    constexpr bool fillable =
        std::same_as<T, bare> && std::is_default_constructible_v<T> && std::is_move_assignable_v<T>;
    return []<class... Part>(type_list<Part...>) {
      return std::min({codec<bare>::able, fillable ? ability::own : ability::pack,
                       ability_of<Part, T, Outer...>()...});
    }(typename codec<bare>::parts{});
  }
}

/// A type for which a spare object costs less than a rehearsal. Its codec never sees one.
template <class T>
concept cheap = std::is_trivially_copyable_v<T> && sizeof(T) <= 256;

[[nodiscard]] inline bool points_into(const void* start, std::size_t size, position at) noexcept {
  return reinterpret_cast<std::uintptr_t>(at) - reinterpret_cast<std::uintptr_t>(start) < size;
}

/// Whether `at` may point into heap memory that changing `item` could overwrite or free.
template <class T>
[[nodiscard]] inline bool item_may_own(const T& item, position at) noexcept {
  if constexpr (std::is_trivially_destructible_v<T>) {
    return false;
  } else if constexpr (requires { codec<T>::may_own(item, at); }) {
    return codec<T>::may_own(item, at);
  } else {
    return true;
  }
}

template <class Sink, class T>
[[nodiscard]] inline std::byte* write_item(Sink out, std::byte* at, const T& from) {
  return codec<T>::write(out, at, from);
}

template <class Source, class T>
[[nodiscard, gnu::always_inline]] inline position read_item(Source in, position at, T& to) {
  if constexpr (Source::rehearsing && cheap<T>) {
    auto spare = T();
    return codec<T>::read(in.filling(), at, spare);
  } else {
    return codec<T>::read(in, at, to);
  }
}

/// Rehearses a `T` that the target may not hold yet.
template <class T>
[[nodiscard]] inline position rehearse_item(auto in, position at) {
  // The stack must hold one of these for each level of nesting.
  if constexpr (sizeof(T) <= 1024) {
    auto spare = T();
    return read_item(in, at, spare);
  } else {
    return not_in_place;
  }
}

template <class Sink, class... T>
[[nodiscard]] inline std::byte* write_items([[maybe_unused]] Sink out, std::byte* at,
                                            const T&... from) {
  ((at = write_item(out, at, from)), ...);
  return at;
}

/// Stops at the first failure, which may be that `at` is already null.
template <class Source, class... T>
[[nodiscard]] inline position read_items([[maybe_unused]] Source in, position at, T&... to) {
  ((at = at ? read_item(in, at, to) : nullptr), ...);
  return at;
}

}  // namespace weft::serial
