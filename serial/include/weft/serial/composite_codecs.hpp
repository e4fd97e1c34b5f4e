// Tuples, pairs, plain structs, optionals, variants and maps.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <weft/serial/codec.hpp>
#include <weft/serial/fields.hpp>

namespace weft::serial {

template <class... T>
struct tuple_codec : basic_codec<ability::own, T...> {
  static constexpr std::size_t size = sizeof...(T);

  static constexpr std::size_t least_bytes([[maybe_unused]] bool described) {
    return std::max<std::size_t>(1, (codec<T>::least_bytes(described) + ... + 0));
  }

  static std::byte* write(auto out, std::byte* at, const auto& from) {
    at = out.template put_extent<size>(out.put_tag(at, pack_type::tuple), size);
    return std::apply([=](const auto&... part) { return write_items(out.nested(), at, part...); },
                      from);
  }

  static position read(auto in, position at, auto& to) {
    std::uint64_t count = 0;
    at = in.open(at, pack_type::tuple);
    if (at) at = in.template get_extent<size>(at, count);
    return std::apply([=](auto&... part) { return read_items(in.nested(), at, part...); }, to);
  }

  static bool may_own(const auto& from, position at) noexcept {
    return std::apply([=](const auto&... part) { return (item_may_own(part, at) || ...); }, from);
  }
};

template <class... T>
struct shape_codec<std::tuple<T...>> : tuple_codec<T...> {};

template <class First, class Second>
struct shape_codec<std::pair<First, Second>> : tuple_codec<First, Second> {};

template <class... T>
tuple_codec<T...> codec_for_fields(std::tuple<T&...>);

template <class T>
using fields_codec = decltype(codec_for_fields(fields_of(std::declval<T&>())));

template <plain_struct T>
struct shape_codec<T> : fields_codec<T> {
  static std::byte* write(auto out, std::byte* at, const T& from) {
    return fields_codec<T>::write(out, at, fields_of(from));
  }

  static position read(auto in, position at, T& to) {
    auto fields = fields_of(to);
    return fields_codec<T>::read(in, at, fields);
  }

  static bool may_own(const T& from, position at) noexcept {
    return fields_codec<T>::may_own(fields_of(from), at);
  }
};

template <class T>
struct shape_codec<std::optional<T>> : basic_codec<ability::own, T> {
  template <class Sink>
  static std::byte* write(Sink out, std::byte* at, const std::optional<T>& from) {
    const Sink inner = out.nested();
    at = out.put_tag(at, pack_type::optional, static_cast<std::byte>(from.has_value()));
    return from ? write_item(inner, at, *from) : at;
  }

  template <class Source>
  static position read(Source in, position at, std::optional<T>& to) {
    bool present = false;
    at = in.open(at, pack_type::optional);
    if (at) at = in->get_flag(at, present);
    if (!at) return nullptr;
    if constexpr (Source::rehearsing) {
      return present ? rehearse_item<T>(in.nested(), at) : at;
    } else {
      if (present) return read_item(in.nested(), at, to ? *to : to.emplace());
      to.reset();
      return at;
    }
  }

  static bool may_own(const std::optional<T>& from, position at) noexcept {
    return from && item_may_own(*from, at);
  }
};

template <class... T>
struct shape_codec<std::variant<T...>> : basic_codec<ability::own, T...> {
  using variant = std::variant<T...>;

  static std::byte* write(auto out, std::byte* at, const variant& from) {
    at = out.put_count(out.put_tag(at, pack_type::variant), from.index());
    return std::visit([=](const auto& held) { return write_item(out.nested(), at, held); }, from);
  }

  static position read(auto in, position at, variant& to) {
    std::uint64_t index = 0;
    at = in.open(at, pack_type::variant);
    if (at) at = in->get_count(at, index);
    return at ? read_alternative<0>(in, at, index, to) : nullptr;
  }

  static bool may_own(const variant& from, position at) noexcept {
    return !from.valueless_by_exception() &&
           std::visit([=](const auto& held) { return item_may_own(held, at); }, from);
  }

 private:
  template <std::size_t Index, class Source>
  static position read_alternative(Source in, position at, std::uint64_t index, variant& to) {
    if constexpr (Index == sizeof...(T)) {
      return in->fail(pack_errc::invalid_value);
    } else {
      if (index != Index) return read_alternative<Index + 1>(in, at, index, to);
      if constexpr (Source::rehearsing) {
        return rehearse_item<std::variant_alternative_t<Index, variant>>(in.nested(), at);
      } else {
        if (to.index() != Index) switch_to<Index>(to);
        return read_item(in.nested(), at, std::get<Index>(to));
      }
    }
  }

  /// A constructor that throws inside `emplace` leaves the variant with no value, so such a one
  /// runs outside. Not inlined, or its object would be on the stack at each level of nesting.
  template <std::size_t Index, class Held = std::variant_alternative_t<Index, variant>>
    requires(!std::is_nothrow_default_constructible_v<Held> &&
             std::is_nothrow_move_constructible_v<Held>)
  [[gnu::noinline]] static void switch_to(variant& to) {
    to.template emplace<Index>(Held());
  }

  template <std::size_t Index, class Held = std::variant_alternative_t<Index, variant>>
  static void switch_to(variant& to) {
    to.template emplace<Index>();
  }
};

/// `std::map`, `std::unordered_map` and their like, known by what they can do, which spares every
/// user their headers.
template <class T>
concept unique_map = !std::is_aggregate_v<T> && requires(T map, T::key_type key) {
  typename T::mapped_type;
  map.insert_or_assign(map.end(), std::move(key), std::declval<typename T::mapped_type>());
};

/// Standard hashes are not keyed, so a sender can choose keys that all collide. No sound hash puts
/// this many in one bucket by chance.
inline constexpr std::size_t max_bucket_keys = 128;

template <unique_map Map>
struct shape_codec<Map>
    : basic_codec<ability::own, typename Map::key_type, typename Map::mapped_type> {
  using key_type = Map::key_type;
  using mapped_type = Map::mapped_type;

  template <class Sink>
  static std::byte* write(Sink out, std::byte* at, const Map& from) {
    const Sink inner = out.nested();
    at = out.put_count(out.put_tag(at, pack_type::map), from.size());
    for (const auto& [key, mapped] : from) at = write_items(inner, at, key, mapped);
    return at;
  }

  template <class Source>
  static position read(Source in, position at, Map& to) {
    if constexpr (Source::rehearsing) {
      return not_in_place;
    } else {
      constexpr std::size_t least = codec<key_type>::least_bytes(Source::described) +
                                    codec<mapped_type>::least_bytes(Source::described);
      std::uint64_t count = 0;
      at = in.open(at, pack_type::map);
      if (at) at = in->get_count(at, count);
      if (at) at = in->claim(at, count, least);
      if (!at || !in->charge(count, entry_bytes, count)) return nullptr;
      if (hashed && count > 0 && !in->charge(first_buckets, sizeof(void*))) return nullptr;
      to.clear();
      while (at && to.size() < count) at = read_entry(in.nested(), at, to);
      return at;
    }
  }

 private:
  static constexpr bool hashed = requires(Map map) { map.bucket_size(0); };
  /// A tree's node has three links and a colour. A hashed node has a link and a hash, and up to
  /// four buckets while the table doubles.
  static constexpr std::size_t entry_bytes =
      sizeof(std::pair<key_type, mapped_type>) + (hashed ? 6 : 4) * sizeof(void*);
  static constexpr std::size_t first_buckets = 16;

  static position read_entry(auto in, position at, Map& to) {
    auto key = key_type();
    at = read_item(in, at, key);
    if (!at) return nullptr;
    const std::size_t before = to.size();
    const auto entry = to.try_emplace(to.end(), std::move(key));
    if (to.size() == before) return in->fail(pack_errc::duplicate_key);
    if constexpr (hashed) {
      if (to.bucket_size(to.bucket(entry->first)) > max_bucket_keys) {
        return in->fail(pack_errc::colliding_keys);
      }
    }
    return read_item(in, at, entry->second);
  }
};

}  // namespace weft::serial
