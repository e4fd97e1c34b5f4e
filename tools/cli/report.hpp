#pragma once

#include <cstddef>
#include <cstdint>

#include "histogram.hpp"
#include "settings.hpp"

namespace weft::tool {

struct measurement {
  std::size_t size = 0;
  std::uint64_t messages = 0;
  double seconds = 0;
  std::uint64_t retransmits = 0;  ///< Of both sides.
  histogram latencies{};          ///< One-way times, or those of whole calls.
  std::size_t ranks = 0;          ///< Of an `alltoall`.
};

void print_heading(const settings& chosen);
void print_row(const settings& chosen, const measurement& result);

}  // namespace weft::tool
