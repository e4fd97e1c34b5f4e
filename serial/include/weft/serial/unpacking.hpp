// Unpacking as a transaction: several items, wholly or not at all.
#pragma once

#include <cstddef>
#include <span>
#include <tuple>
#include <utility>

#include <weft/export.hpp>
#include <weft/pack_error.hpp>
#include <weft/serial/codec.hpp>

namespace weft::serial {

/// The items of a buffer that are still to be unpacked.
struct unread {
  std::span<const std::byte> bytes;
  pack_mode mode = pack_mode::described;
  /// Whether it is an error to leave any of them.
  bool wanted_whole = false;
};

struct reading {
  status outcome = 0;
  /// No item is empty, so 0 with no error means that a rehearsal gave up.
  std::size_t size = 0;
};

template <pass Pass, class... T>
[[nodiscard]] inline reading read_pass(const unread& items, T&... to) {
  if (items.bytes.empty()) return {status_of(pack_errc::end_of_buffer)};
  input from{items.bytes};
  const position end =
      items.mode == pack_mode::described
          ? read_items(source<pack_mode::described, Pass>{from}, from.begin(), to...)
          : read_items(source<pack_mode::compact, Pass>{from}, from.begin(), to...);
  if (!end) return {from.outcome()};
  if (items.wanted_whole && from.left(end) > 0) return {status_of(pack_errc::trailing_bytes)};
  return {0, static_cast<std::size_t>(end - from.begin())};
}

/// Adds the bytes read to `offset`.
template <class... T>
[[nodiscard]] inline status unpack_into(const unread& items, std::size_t& offset, T&... to) {
  if constexpr (!(cheap<T> && ...)) {
    const reading rehearsal = read_pass<pass::rehearse>(items, to...);
    if (rehearsal.outcome != 0) return rehearsal.outcome;
    if (rehearsal.size > 0) {
      const reading result = read_pass<pass::fill>(items, to...);
      offset += result.size;
      return result.outcome;
    }
  }
  return [&](T... made) {
    const reading result = read_pass<pass::fill>(items, made...);
    offset += result.size;  // First, because a buffer may be unpacked into itself.
    if (result.outcome == 0) ((to = std::move(made)), ...);
    return result.outcome;
  }(T()...);
}

/// A new object has nothing to keep safe, so this takes one pass and no move.
template <class T>
[[nodiscard]] inline T unpack_new(const unread& items, std::size_t& offset, status& outcome) {
  auto made = T();
  if (outcome == 0) {
    const reading result = read_pass<pass::fill>(items, made);
    offset += result.size;
    outcome = result.outcome;
    if (outcome != 0) made = T();
  }
  return made;
}

[[nodiscard]] WEFT_EXPORT status peek_at(const unread& items, item_info& next) noexcept;

}  // namespace weft::serial
