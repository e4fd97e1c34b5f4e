#pragma once

#include <algorithm>
#include <cstdint>

namespace weft::tool {

/// The rounds of the next batch, after one that `took` fewer seconds than are `wanted`.
[[nodiscard]] inline std::uint64_t longer_batch(std::uint64_t rounds, double took, double wanted) {
  const double growth = std::clamp(1.2 * wanted / took, 1.5, 16.0);
  return std::max(static_cast<std::uint64_t>(static_cast<double>(rounds) * growth), rounds + 1);
}

}  // namespace weft::tool
