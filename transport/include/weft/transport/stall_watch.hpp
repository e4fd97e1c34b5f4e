#pragma once

#include <algorithm>
#include <cstdint>

namespace weft::transport {

inline constexpr unsigned ticks_per_timeout = 16;

/// Tells when something has waited for a whole peer timeout with no progress. It counts ticks, so a
/// stall of our own loop costs the peer one, however long it lasts.
class stall_watch {
 public:
  /// Counts one tick. `progress` is any number that rises while things move.
  [[nodiscard]] bool stalled(bool waiting, std::uint64_t progress) noexcept {
    ticks_ = waiting && progress <= progress_ ? ticks_ + 1 : 0;
    progress_ = std::max(progress_, progress);
    return ticks_ > ticks_per_timeout;
  }

 private:
  std::uint64_t progress_ = 0;
  unsigned ticks_ = 0;
};

}  // namespace weft::transport
