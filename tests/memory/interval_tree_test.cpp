#include <algorithm>
#include <cmath>
#include <list>
#include <random>

#include <doctest/doctest.h>

#include <weft/memory/interval_tree.hpp>

namespace weft::memory {
namespace {

TEST_CASE("an interval tree answers as a search of a list does, and stays balanced") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const std::uintptr_t space = 20 + (random() % 3000);
    const auto random_interval = [&] {
      const std::uintptr_t base = random() % space;
      return interval{base, base + (random() % (random() % 20 == 0 ? space : 30))};
    };
    std::list<interval> model;
    interval_tree<interval> tree;

    for (int step = 0; step < 1000; ++step) {
      if (model.empty() || random() % 5 < (step < 600 ? 4U : 1U)) {
        interval& added = model.emplace_back(random_interval());
        tree.insert(added, added);
      } else {
        const auto gone = std::next(model.begin(), static_cast<int>(random() % model.size()));
        tree.erase(*gone, *gone);
        model.erase(gone);
      }
      REQUIRE(tree.height() <= 1.45 * std::log2(model.size() + 2));

      const interval asked = random_interval();
      const auto covers = [&](const interval& each) {
        return each.base <= asked.base && each.end >= asked.end;
      };
      const auto starts = [&](const interval& each) { return each.base == asked.base; };
      const interval* covering = tree.covering(asked);
      const interval* found = tree.find(asked.base);
      REQUIRE((covering != nullptr ? covers(*covering) : std::ranges::none_of(model, covers)));
      REQUIRE((found != nullptr ? starts(*found) : std::ranges::none_of(model, starts)));
    }
  }
}

}  // namespace
}  // namespace weft::memory
