#include "sequence_tracker.hpp"

#include <algorithm>
#include <iterator>

#include <weft/memory/attempt.hpp>

namespace weft::transport {

bool sequence_tracker::contains(std::uint64_t number) const noexcept {
  if (number < expected_) return true;
  const auto above = std::ranges::upper_bound(ranges_, number, {}, &sequence_range::first);
  return above != ranges_.begin() && number < std::prev(above)->end;
}

sequence_tracker::outcome sequence_tracker::insert_among_gaps(std::uint64_t number) noexcept {
  if (contains(number)) return outcome::duplicate;

  const auto above = std::ranges::upper_bound(ranges_, number, {}, &sequence_range::first);
  std::uint64_t& end_below = above == ranges_.begin() ? expected_ : std::prev(above)->end;
  const bool joins_below = end_below == number;
  const bool joins_above = above != ranges_.end() && above->first == number + 1;

  if (joins_below && joins_above) {
    end_below = above->end;
    ranges_.erase(above);
  } else if (joins_below) {
    ++end_below;
  } else if (joins_above) {
    --above->first;
  } else if (ranges_.size() == range_cap_ ||
             memory::attempt([&] { ranges_.insert(above, {number, number + 1}); })) {
    return outcome::too_many_ranges;
  }
  return outcome::added;
}

}  // namespace weft::transport
