// Reading described items with no C++ type to guide the way. This is the only untyped parser:
// peeking, checking, comparing and printing are all walks over the heads that it finds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/pack_type.hpp>
#include <weft/serial/source.hpp>

namespace weft::serial {

/// All of an item but the items inside it, which follow it.
struct head : item_info {
  /// The bytes of a scalar, string, blob, buffer or array, or the number in an enumeration or
  /// duration.
  std::span<const std::byte> data;
  std::size_t children = 0;
  /// The period of a duration, in seconds.
  std::uint64_t numerator = 0;
  std::uint64_t denominator = 0;
};

/// Whether items of this type count toward the limit on nesting.
[[nodiscard]] constexpr bool is_container(pack_type type) noexcept {
  return type >= pack_type::optional;
}

[[nodiscard]] position read_head(input& in, position at, head& to) noexcept;

/// Checks a whole item that is inside `depth` containers, and returns its end.
[[nodiscard]] position skip_item(input& in, position at, unsigned depth) noexcept;

/// Walks items that `skip_item` has accepted.
class walker {
 public:
  explicit walker(std::span<const std::byte> items) noexcept : in_{items}, at_{in_.begin()} {}

  [[nodiscard]] bool done() const noexcept { return in_.left(at_) == 0; }
  /// Steps into the next item.
  [[nodiscard]] head enter() noexcept;
  /// Steps over the next item.
  std::span<const std::byte> skip() noexcept;

 private:
  input in_;
  position at_;
};

}  // namespace weft::serial
