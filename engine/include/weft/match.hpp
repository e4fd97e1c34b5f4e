#pragma once

#include <cstdint>

namespace weft {

/// Which tags a receive takes. A plain tag converts to the match for that tag alone.
struct match {
  static constexpr std::uint64_t every_bit = ~std::uint64_t{0};

  // NOLINTNEXTLINE(*-explicit-*): a tag is the usual way to write a match
  constexpr match(std::uint64_t wanted_tag, std::uint64_t wanted_bits = every_bit) noexcept
      : tag{wanted_tag}, mask{wanted_bits} {}

  [[nodiscard]] constexpr bool accepts(std::uint64_t other) const noexcept {
    return ((other ^ tag) & mask) == 0;
  }
  [[nodiscard]] constexpr bool exact() const noexcept { return mask == every_bit; }

  std::uint64_t tag;
  std::uint64_t mask;
};

inline constexpr match any_tag{0, 0};

}  // namespace weft
