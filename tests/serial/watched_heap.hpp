// The global allocator, replaced so that tests can measure it and make it fail.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::sample {

struct heap_watch {
  /// How many allocations succeed before all fail.
  std::size_t allowed = SIZE_MAX;
  bool refused = false;
  /// As malloc sizes its blocks.
  std::size_t live_bytes = 0;
  std::size_t peak_bytes = 0;
  std::size_t limit_bytes = SIZE_MAX;  ///< Of those that are live.
};

inline constinit heap_watch watched_heap;

}  // namespace weft::sample
