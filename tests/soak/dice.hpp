#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <random>

namespace weft::soak {

/// Seeded choices. The order in which processes run is the kernel's, so a seed repeats the kind of
/// run and not its every step.
class dice {
 public:
  explicit dice(std::uint64_t seed) : generator_{seed} {}

  std::uint64_t roll() { return generator_(); }
  std::uint64_t below(std::uint64_t bound) { return roll() % bound; }
  bool one_in(std::uint64_t cases) { return below(cases) == 0; }

  /// From 1 to `most`, with each order of magnitude as likely as any other.
  std::uint64_t of_any_magnitude(std::uint64_t most) {
    const double exponent = std::uniform_real_distribution{}(generator_);
    return static_cast<std::uint64_t>(std::pow(static_cast<double>(most), exponent));
  }

  std::chrono::microseconds up_to(std::chrono::microseconds most) {
    return std::chrono::microseconds{below(static_cast<std::uint64_t>(most.count()))};
  }

 private:
  std::mt19937_64 generator_;
};

}  // namespace weft::soak
