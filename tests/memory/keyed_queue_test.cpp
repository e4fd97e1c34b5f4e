#include <algorithm>
#include <list>
#include <random>

#include <doctest/doctest.h>

#include <weft/memory/keyed_queue.hpp>

namespace weft::memory {
namespace {

struct keyed_node : keyed_hooks<keyed_node> {
  std::uint64_t key = 0;
  std::uint64_t rank = 0;
  bool queued = true;
};

TEST_CASE("a keyed queue finds what a search of a list finds") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random{seed};
    std::list<keyed_node> model;  // By rank.
    keyed_queue<keyed_node, keyed_node, &keyed_node::key> queue;
    const std::uint64_t keys = 1 + (random() % 60);

    for (std::uint64_t step = 0; step < 600; ++step) {
      if (model.empty() || random() % 3 == 0) {
        keyed_node& added = model.emplace_back();
        added.key = random() % keys;
        added.rank = step;
        queue.push_back(added);
      } else {
        keyed_node& chosen = *std::next(model.begin(), static_cast<int>(random() % model.size()));
        const auto younger = [&](const keyed_node& other) { return other.rank > chosen.rank; };
        chosen.queued ? queue.erase(chosen) : queue.insert_before_first(chosen, younger);
        chosen.queued = !chosen.queued;
      }
      if (random() % 4 != 0) continue;  // Let unhashed nodes gather.
      const std::uint64_t key = random() % keys;
      const auto oldest = std::ranges::find_if(
          model, [key](const keyed_node& each) { return each.queued && each.key == key; });
      REQUIRE(queue.find(key) == (oldest == model.end() ? nullptr : &*oldest));
      REQUIRE(queue.size() == std::ranges::count(model, true, &keyed_node::queued));
    }
  }
}

}  // namespace
}  // namespace weft::memory
