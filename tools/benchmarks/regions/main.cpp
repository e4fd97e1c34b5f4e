// Times the lookup of a random interior range among ever more regions.
#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include <fmt/format.h>

#include <weft/memory/interval_tree.hpp>

namespace {

using weft::memory::interval;

constexpr std::uintptr_t region_bytes = 1 << 16;

// The fastest of five runs. Each lookup depends on the last, so that none overlaps the next.
double nanoseconds_per_lookup(std::size_t count) {
  std::mt19937_64 random{1};
  std::vector<interval> regions;
  for (std::uintptr_t index = 0; index < count; ++index) {
    regions.push_back({2 * index * region_bytes, ((2 * index) + 1) * region_bytes});
  }
  std::ranges::shuffle(regions, random);
  weft::memory::interval_tree<interval> tree;
  for (interval& each : regions) tree.insert(each, each);

  std::vector<std::uintptr_t> places(300'000);
  for (std::uintptr_t& each : places) each = regions[random() % count].base + (random() % 1000);
  std::chrono::duration<double, std::nano> fastest = std::chrono::hours{1};
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    std::uintptr_t carried = 0;
    for (const std::uintptr_t place : places) {
      carried =
          reinterpret_cast<std::uintptr_t>(tree.covering({place + carried, place + 4096})) % 2;
    }
    if (carried != 0) return 0;
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }
  return fastest.count() / static_cast<double>(places.size());
}

}  // namespace

int main() {
  for (std::size_t count = 10; count <= 1'000'000; count *= 10) {
    fmt::print("{:>9} regions {:>7.1f} ns\n", count, nanoseconds_per_lookup(count));
  }
}
