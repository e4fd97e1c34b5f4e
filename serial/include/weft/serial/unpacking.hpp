// Unpacking as a transaction: several items, wholly or not at all.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <tuple>
#include <utility>

#include <weft/export.hpp>
#include <weft/pack_error.hpp>
#include <weft/serial/codec.hpp>
#include <weft/unpack_budget.hpp>

namespace weft::serial {

/// The items of a buffer that are still to be unpacked.
struct unread {
  std::span<const std::byte> bytes;
  pack_mode mode = pack_mode::described;
  /// Whether it is an error to leave any of them.
  bool wanted_whole = false;
  unpack_budget budget{};
};

struct reading {
  status outcome = 0;
  /// No item is empty, so 0 with no error means that a rehearsal gave up.
  std::size_t size = 0;
  /// Taken from the budget.
  std::size_t charged = 0;
};

template <pass Pass, class... T>
[[nodiscard]] inline reading read_pass(const unread& items, T&... to) {
  if (items.bytes.empty()) return {status_of(pack_errc::end_of_buffer)};
  input from{items.bytes, items.budget};
  const position end =
      items.mode == pack_mode::described
          ? read_items(source<pack_mode::described, Pass>{from}, from.begin(), to...)
          : read_items(source<pack_mode::compact, Pass>{from}, from.begin(), to...);
  if (!end) return {from.outcome()};
  if (items.wanted_whole && from.left(end) > 0) return {status_of(pack_errc::trailing_bytes)};
  return {0, static_cast<std::size_t>(end - from.begin()),
          items.budget.bytes() - from.budget_left()};
}

/// Moves an offset on, and back again unless told to keep it. The offset must move before the
/// targets are assigned to, because a buffer may be unpacked into itself, and assigning can throw.
class advance {
 public:
  advance(std::size_t& offset, std::size_t size) noexcept
      : offset_{&offset}, from_{offset}, to_{offset + size} {
    offset = to_;
  }
  advance(const advance&) = delete;
  advance& operator=(const advance&) = delete;
  ~advance() {
    // A buffer that has been replaced is at its own start.
    if (offset_ != nullptr && *offset_ == to_) *offset_ = from_;
  }

  void keep() noexcept { offset_ = nullptr; }

 private:
  std::size_t* offset_;
  std::size_t from_;
  std::size_t to_;
};

/// Whether filling `target` in place could overwrite or free the bytes at `at`.
template <class T>
[[nodiscard]] inline bool may_hold(const T& target, position at) noexcept {
  return points_into(std::addressof(target), sizeof(T), at) || item_may_own(target, at);
}

/// Adds the bytes read to `offset`.
template <class... T>
[[nodiscard]] inline reading unpack_into(const unread& items, std::size_t& offset, T&... to) {
  if constexpr (!(cheap<T> && ...)) {
    const reading rehearsal = read_pass<pass::rehearse>(items, to...);
    if (rehearsal.outcome != 0) return rehearsal;
    if (rehearsal.size > 0 && !(may_hold(to, items.bytes.data()) || ...)) {
      const reading result = read_pass<pass::fill>(items, to...);
      offset += result.size;
      return result;
    }
  }
  return [&](T... made) {
    const reading result = read_pass<pass::fill>(items, made...);
    if (result.outcome != 0) return result;
    advance step{offset, result.size};
    ((to = std::move(made)), ...);
    step.keep();
    return result;
  }(T()...);
}

/// A new object has nothing to keep safe, so this takes one pass and no move. It reads nothing if
/// `result` already holds an error.
template <class T>
[[nodiscard]] inline T unpack_new(const unread& items, std::size_t& offset, reading& result) {
  auto made = T();
  if (result.outcome == 0) {
    result = read_pass<pass::fill>(items, made);
    offset += result.size;
    if (result.outcome != 0) made = T();
  }
  return made;
}

[[nodiscard]] WEFT_EXPORT status peek_at(const unread& items, item_info& next) noexcept;

}  // namespace weft::serial
