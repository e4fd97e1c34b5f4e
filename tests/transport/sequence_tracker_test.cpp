#include "reliable/sequence_tracker.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include <doctest/doctest.h>

namespace weft::transport {
namespace {

using outcome = sequence_tracker::outcome;

// The merged ranges of `seen`, the first of which starts at `first` even if it is empty.
std::vector<sequence_range> ranges_of(const std::set<std::uint64_t>& seen, std::uint64_t first) {
  std::vector<sequence_range> merged{{first, first}};
  for (const std::uint64_t number : seen) {
    if (merged.back().end != number) merged.push_back({number, number});
    ++merged.back().end;
  }
  return merged;
}

template <std::size_t Count>
void check_every_order(std::array<std::uint64_t, Count> numbers, std::uint64_t first) {
  do {
    sequence_tracker tracker{first, Count};
    std::set<std::uint64_t> model;
    for (const std::uint64_t number : numbers) {
      const bool fresh = model.insert(number).second;
      REQUIRE(tracker.insert(number) == (fresh ? outcome::added : outcome::duplicate));
      const auto expected = ranges_of(model, first);
      REQUIRE(tracker.expected() == expected.front().end);
      REQUIRE(std::ranges::equal(tracker.ranges(), std::span{expected}.subspan(1)));
      for (std::uint64_t asked = first; asked < first + 22; ++asked) {
        REQUIRE(tracker.contains(asked) == model.contains(asked));
      }
    }
  } while (std::ranges::next_permutation(numbers).found);
}

TEST_CASE("a tracker agrees with std::set for every order of insertion") {
  check_every_order<3>({10, 15, 20}, 0);
  check_every_order<7>({0, 1, 2, 3, 4, 5, 6}, 0);
  check_every_order<7>({5, 6, 6, 8, 9, 11, 20}, 5);
}

TEST_CASE("a tracker refuses a range past its cap, but never what merges or comes next") {
  sequence_tracker tracker{0, 2};
  CHECK(tracker.insert(10) == outcome::added);
  CHECK(tracker.insert(20) == outcome::added);
  CHECK(tracker.insert(15) == outcome::too_many_ranges);
  CHECK_FALSE(tracker.contains(15));
  for (const std::uint64_t number : {11U, 19U, 0U}) CHECK(tracker.insert(number) == outcome::added);
}

TEST_CASE("a copy of a tracker is independent") {
  sequence_tracker original{0, 8};
  original.insert(5);
  sequence_tracker copy = original;
  copy.insert(6);
  original.insert(3);
  CHECK((copy.contains(5) && copy.contains(6) && !copy.contains(3)));
  CHECK_FALSE(original.contains(6));
}

TEST_CASE("32 bits stand for the nearest number, on either side of a wrap") {
  constexpr std::uint64_t wrap = std::uint64_t{3} << 32U;
  CHECK(widen(2, wrap - 5) == wrap + 2);
  CHECK(widen(0xffff'fffb, wrap + 2) == wrap - 5);
  CHECK(widen(0x7fff'ffff, wrap) == wrap + 0x7fff'ffff);
  CHECK(widen(0x8000'0000, wrap) == wrap - 0x8000'0000);
}

}  // namespace
}  // namespace weft::transport
