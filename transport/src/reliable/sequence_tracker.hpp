#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace weft::transport {

/// The rule for wrap-around. Sequence numbers have 64 bits, of which the low 32 travel; they stand
/// for the number with those bits that is nearest to `reference`.
[[nodiscard]] constexpr std::uint64_t widen(std::uint32_t bits, std::uint64_t reference) noexcept {
  const auto ahead = static_cast<std::int32_t>(bits - static_cast<std::uint32_t>(reference));
  return reference + static_cast<std::uint64_t>(std::int64_t{ahead});
}

/// From `first` up to but not including `end`.
struct sequence_range {
  std::uint64_t first;
  std::uint64_t end;

  friend bool operator==(const sequence_range&, const sequence_range&) = default;
};

/// The numbers seen from a peer: all below `expected()`, and sorted, merged ranges above it.
/// Copies are independent.
class sequence_tracker {
 public:
  enum class outcome : std::uint8_t { added, duplicate, too_many_ranges };

  sequence_tracker(std::uint64_t first, std::size_t range_cap) noexcept
      : expected_{first}, range_cap_{range_cap} {}

  /// Takes constant time when nothing is missing. A number that would need one range more than
  /// the cap, or than there is memory for, is not recorded; `expected()` itself always is.
  outcome insert(std::uint64_t number) noexcept {
    if (number != expected_ || !ranges_.empty()) return insert_among_gaps(number);
    ++expected_;
    return outcome::added;
  }

  [[nodiscard]] bool contains(std::uint64_t number) const noexcept;

  /// The lowest number not seen.
  [[nodiscard]] std::uint64_t expected() const noexcept { return expected_; }
  [[nodiscard]] std::span<const sequence_range> ranges() const noexcept { return ranges_; }

 private:
  outcome insert_among_gaps(std::uint64_t number) noexcept;

  std::uint64_t expected_;
  std::size_t range_cap_;
  std::vector<sequence_range> ranges_;  // None is empty, or touches another or `expected_`.
};

}  // namespace weft::transport
