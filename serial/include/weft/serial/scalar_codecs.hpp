// Booleans, bytes, numbers, enums and durations.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include <weft/serial/codec.hpp>

namespace weft::serial {

template <>
struct shape_codec<bool> : basic_codec<ability::own> {
  static std::byte* write(auto out, std::byte* at, bool from) {
    return out.put_tag(at, pack_type::boolean, static_cast<std::byte>(from));
  }

  static position read(auto in, position at, bool& to) {
    at = in.expect(at, pack_type::boolean);
    return at ? in->get_flag(at, to) : nullptr;
  }
};

template <flat T>
struct shape_codec<T> : basic_codec<ability::own> {
  /// A described integer may have been packed narrower.
  static constexpr std::size_t least_bytes(bool described) {
    return described && std::integral<T> ? 1 : sizeof(T);
  }

  static std::byte* write(auto out, std::byte* at, T from) {
    return out.put_tag(at, tag_of<T>, from);
  }

  template <class Source>
  static position read(Source in, position at, T& to) {
    if constexpr (Source::described && std::integral<T>) {
      if (!in.has_tag(at, tag_of<T>)) [[unlikely]] {
        // Handing out the address of `to` would keep its whole object out of registers.
        T other{};
        at = in->get_other_integer(at, tag_of<T>, std::as_writable_bytes(std::span{&other, 1}));
        to = other;
        return at;
      }
    }
    at = in.expect(at, tag_of<T>);
    return at ? in->get(at, to) : nullptr;
  }
};

template <class T>
concept checked_enum = requires(std::underlying_type_t<T> raw) { pack_traits<T>::is_valid(raw); };

/// Without a fixed underlying type, merely holding a value outside the enum's range is undefined.
template <class T>
concept fixed_enum = requires(std::underlying_type_t<T> raw) { T{raw}; };

template <class T>
  requires(std::is_enum_v<T> && !flat<T> && (fixed_enum<T> || checked_enum<T>))
struct shape_codec<T> : basic_codec<ability::own, std::underlying_type_t<T>> {
  using underlying = std::underlying_type_t<T>;
  static constexpr bool two_valued = std::same_as<underlying, bool>;
  using integer = std::conditional_t<two_valued, std::uint8_t, underlying>;

  static constexpr std::size_t least_bytes(bool described) {
    return codec<integer>::least_bytes(described);
  }

  static std::byte* write(auto out, std::byte* at, T from) {
    return write_item(out, out.put_tag(at, pack_type::enumeration), static_cast<integer>(from));
  }

  static position read(auto in, position at, T& to) {
    integer raw{};
    at = read_items(in, in.expect(at, pack_type::enumeration), raw);
    if (!at) return nullptr;
    if constexpr (two_valued) {
      if (raw > 1) return in->fail(pack_errc::out_of_range);
    }
    if constexpr (checked_enum<T>) {
      if (!pack_traits<T>::is_valid(raw)) return in->fail(pack_errc::invalid_value);
    }
    to = static_cast<T>(raw);
    return at;
  }
};

template <number Rep, class Period>
struct shape_codec<std::chrono::duration<Rep, Period>> : basic_codec<ability::own> {
  using duration = std::chrono::duration<Rep, Period>;
  static constexpr std::uint64_t numerator = Period::num;
  static constexpr std::uint64_t denominator = Period::den;

  static constexpr std::size_t least_bytes(bool described) {
    return codec<Rep>::least_bytes(described);
  }

  template <class Sink>
  static std::byte* write(Sink out, std::byte* at, duration from) {
    if constexpr (Sink::described) {
      at = out.put_tag(at, pack_type::duration);
      at = out.put_count(out.put_count(at, numerator), denominator);
    }
    return write_item(out, at, from.count());
  }

  template <class Source>
  static position read(Source in, position at, duration& to) {
    if constexpr (Source::described) {
      at = in.expect(at, pack_type::duration);
      for (const std::uint64_t wanted : {numerator, denominator}) {
        std::uint64_t found = 0;
        if (at) at = in->get_count(at, found);
        if (at && found != wanted) return in->fail(pack_errc::wrong_unit);
      }
    }
    Rep ticks{};
    at = read_items(in, at, ticks);
    to = duration{ticks};
    return at;
  }
};

}  // namespace weft::serial
