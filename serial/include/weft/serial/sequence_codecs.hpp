// Strings, vectors, arrays and spans. The elements decide the form, so the containers can stand in
// for one another: bytes make a blob, numbers an array, and anything else a list.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/serial/codec.hpp>

namespace weft::serial {

/// Writes a string, blob or nested buffer.
template <std::size_t Extent = std::dynamic_extent>
[[gnu::always_inline]] inline std::byte* write_bytes(auto out, std::byte* at, pack_type type,
                                                     std::span<const std::byte> from) {
  at = out.template put_extent<Extent>(out.put_tag(at, type), from.size());
  return out.put_all(at, from);
}

template <std::size_t Extent>
[[gnu::always_inline]] inline position read_run(auto in, position at, pack_type element, run& to) {
  std::uint64_t count = 0;
  if (at) at = in.template get_extent<Extent>(at, count);
  if (!at) return nullptr;
  to = {element, static_cast<std::size_t>(count), at};
  return in->skip(at, count, width_of(element));
}

template <std::size_t Extent = std::dynamic_extent>
[[gnu::always_inline]] inline position read_bytes(auto in, position at, pack_type type, run& to) {
  return read_run<Extent>(in, in.expect(at, type), pack_type::byte, to);
}

/// Finds a blob or an array of `T`. With `Widths`, integers of another width do too if all fit.
template <flat T, std::size_t Extent, bool Widths = true, class Source>
inline position read_flat(Source in, position at, run& to) {
  if constexpr (!number<T>) {
    return read_bytes<Extent>(in, at, pack_type::blob, to);
  } else if constexpr (!Source::described) {
    return read_run<Extent>(in, at, tag_of<T>, to);
  } else {
    const bool is_array = in.has_tag(at, pack_type::array) && in->left(at) > 1;
    const auto element = is_array ? static_cast<pack_type>(at[1]) : pack_type::none;
    if (element == tag_of<T>) return read_run<Extent>(in, at + 2, tag_of<T>, to);
    if (!Widths || !std::integral<T> || !is_integer(element)) {
      return in->mismatch(at, code_of_array(tag_of<T>));
    }
    at = read_run<Extent>(in, at + 2, element, to);
    return at && !all_fit(to, tag_of<T>) ? in->fail(pack_errc::out_of_range) : at;
  }
}

/// Copies what `read_flat` found.
template <flat T>
inline void copy_flat(const run& from, std::span<T> to) noexcept {
  if (from.element != tag_of<T>) {
    convert(from, tag_of<T>, std::as_writable_bytes(to));
  } else if constexpr (copies_as_is<T>) {
    if (!to.empty()) std::memmove(to.data(), from.data, to.size_bytes());
  } else {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = load_flat<T>(from.data + i * sizeof(T));
  }
}

/// A vector zeroes what it adds. Growing it in steps does that in the cache, just before the copy.
template <flat T, class Allocator>
inline void assign_flat(run from, std::vector<T, Allocator>& to) {
  constexpr std::size_t step = 16384 / sizeof(T);
  const std::size_t count = from.count;
  if (count > to.capacity()) to.clear();
  to.reserve(count);
  std::size_t done = 0;
  do {
    to.resize(std::min(count, std::max(to.size(), done + step)));
    from.count = to.size() - done;
    copy_flat(from, std::span{to}.subspan(done));
    from.data += from.count * width_of(from.element);
    done = to.size();
  } while (done < count);
}

template <class T, std::size_t Extent, class Sink>
inline std::byte* write_sequence(Sink out, std::byte* at, const auto& from) {
  if constexpr (number<T>) {
    at = out.put_tag(out.put_tag(at, pack_type::array), tag_of<T>);
    at = out.template put_extent<Extent>(at, from.size());
    return out.put_all(at, std::span<const T>{from});
  } else if constexpr (flat<T>) {
    return write_bytes<Extent>(out, at, pack_type::blob, from);
  } else {
    const Sink inner = out.nested();
    at = out.template put_extent<Extent>(out.put_tag(at, pack_type::list), from.size());
    for (const T& element : from) at = write_item(inner, at, element);
    return at;
  }
}

/// Reads the head of a list, and checks its count against the bytes.
template <class T, std::size_t Extent, class Source>
inline position open_list(Source in, position at, std::uint64_t& count) {
  at = in.open(at, pack_type::list);
  if (at) at = in.template get_extent<Extent>(at, count);
  if (!at || Extent != std::dynamic_extent) return at;
  constexpr std::size_t least = codec<T>::least_bytes(Source::described);
  return in->claim(at, count, least);
}

template <class List>
inline position read_elements(auto in, position at, List& to) {
  for (auto element = to.begin(); at && element != to.end(); ++element) {
    if constexpr (std::is_reference_v<typename List::reference>) {
      at = read_item(in.nested(), at, *element);
    } else {  // A vector of bool has no elements to refer to.
      bool bit = false;
      at = read_item(in.nested(), at, bit);
      *element = bit;
    }
  }
  return at;
}

template <class List>
inline bool elements_may_own(const List& from, position at) noexcept {
  if constexpr (!std::is_trivially_destructible_v<typename List::value_type>) {
    // NOLINTNEXTLINE(readability-use-anyofallof): its unrolled loop is slower on short lists.
    for (const auto& element : from) {
      if (item_may_own(element, at)) return true;
    }
  }
  return false;
}

template <ability Able>
struct text_codec : basic_codec<Able> {
  static std::byte* write(auto out, std::byte* at, std::string_view from) {
    return write_bytes(out, at, pack_type::string, std::as_bytes(std::span{from}));
  }

  [[gnu::always_inline]] static position read(auto in, position at, std::string_view& to) {
    run text;
    at = read_bytes(in, at, pack_type::string, text);
    if (at) to = {reinterpret_cast<const char*>(text.data), text.count};
    return at;
  }
};

template <>
struct shape_codec<std::string_view> : text_codec<ability::view> {};

template <>
struct shape_codec<const char*> : text_codec<ability::pack> {
  static std::byte* write(auto out, std::byte* at, const char* from) {
    if (from == nullptr) throw_error(pack_errc::null_string);
    return text_codec::write(out, at, from);
  }
};

template <>
struct shape_codec<char*> : shape_codec<const char*> {};

/// A string literal, or text in an array that need not end with a null.
template <std::size_t Size>
struct shape_codec<char[Size]> : text_codec<ability::pack> {
  static std::byte* write(auto out, std::byte* at, const char (&from)[Size]) {
    const std::string_view whole{from, Size};
    return text_codec::write(out, at, whole.substr(0, whole.find('\0')));
  }
};

template <class Allocator>
struct shape_codec<std::basic_string<char, std::char_traits<char>, Allocator>>
    : text_codec<ability::own> {
  template <class Source>
  [[gnu::always_inline]] static position read(Source in, position at, auto& to) {
    std::string_view text;
    at = text_codec::read(in, at, text);
    if (!at || (text.size() > inline_capacity && !in->charge(text.size()))) return nullptr;
    if constexpr (!Source::rehearsing) {
      // Quicker than `assign`, which must allow for text from the string itself.
      to.clear();
      to.append(text);
    }
    return at;
  }

  static bool may_own(const auto& from, position at) noexcept {
    return points_into(from.data(), from.size(), at);
  }

 private:
  /// What a string holds without the heap, in libstdc++. In libc++ it is more.
  static constexpr std::size_t inline_capacity = 15;
};

template <class T, class Allocator>
struct shape_codec<std::vector<T, Allocator>> : basic_codec<ability::own, T> {
  using vector = std::vector<T, Allocator>;

  static std::byte* write(auto out, std::byte* at, const vector& from) {
    return write_sequence<T, std::dynamic_extent>(out, at, from);
  }

  template <class Source>
    requires flat<T>
  static position read(Source in, position at, vector& to) {
    run found;
    at = read_flat<T, std::dynamic_extent>(in, at, found);
    if (!at || !in->charge(found.count, sizeof(T))) return nullptr;
    if (!Source::rehearsing) assign_flat(found, to);
    return at;
  }

  template <class Source>
  static position read(Source in, position at, vector& to) {
    std::uint64_t count = 0;
    at = open_list<T, std::dynamic_extent>(in, at, count);
    // A vector of bool keeps its bits in words.
    const std::uint64_t stored = std::same_as<T, bool> ? (count + 63) / 64 * 8 : count;
    if (!at || !in->charge(stored, sizeof(T))) return nullptr;
    if constexpr (Source::rehearsing) {
      for (; at && count > 0; --count) at = rehearse_item<T>(in.nested(), at);
      return at;
    } else {
      // Left to itself, a vector that has elements would double, past what was charged.
      if (count > to.capacity() && !to.empty()) to.reserve(static_cast<std::size_t>(count));
      to.resize(static_cast<std::size_t>(count));
      return read_elements(in, at, to);
    }
  }

  static bool may_own(const vector& from, position at) noexcept {
    if constexpr (std::same_as<T, bool>) {
      return false;
    } else {
      return points_into(from.data(), from.size() * sizeof(T), at) || elements_may_own(from, at);
    }
  }
};

template <class T, std::size_t Size>
struct shape_codec<std::array<T, Size>> : basic_codec<ability::own, T> {
  static constexpr std::size_t least_bytes(bool described) {
    return Size == 0 ? 1 : Size * codec<T>::least_bytes(described);
  }

  static std::byte* write(auto out, std::byte* at, const std::array<T, Size>& from) {
    return write_sequence<std::remove_const_t<T>, Size>(out, at, from);
  }

  template <class Source>
  static position read(Source in, position at, std::array<T, Size>& to) {
    if constexpr (flat<T>) {
      run found;
      at = read_flat<T, Size>(in, at, found);
      if (at && !Source::rehearsing) copy_flat<T>(found, to);
      return at;
    } else {
      std::uint64_t count = 0;
      return read_elements(in, open_list<T, Size>(in, at, count), to);
    }
  }

  static bool may_own(const std::array<T, Size>& from, position at) noexcept {
    return elements_may_own(from, at);
  }
};

/// The types through which any bytes may be read where they lie.
template <class T>
concept viewable = std::same_as<T, const std::byte> || std::same_as<T, const unsigned char> ||
                   std::same_as<T, const char>;

template <class T, std::size_t Extent>
struct shape_codec<std::span<T, Extent>>
    : basic_codec<viewable<T> ? ability::view : ability::pack, std::remove_const_t<T>> {
  using element = std::remove_const_t<T>;

  static std::byte* write(auto out, std::byte* at, std::span<T, Extent> from) {
    return write_sequence<element, Extent>(out, at, from);
  }

  static position read(auto in, position at, std::span<T, Extent>& to) {
    run found;
    at = read_flat<element, Extent, false>(in, at, found);
    if (at) to = std::span<T, Extent>{reinterpret_cast<T*>(found.data), found.count};
    return at;
  }
};

}  // namespace weft::serial
