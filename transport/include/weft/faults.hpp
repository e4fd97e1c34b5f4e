#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace weft {

/// What a bad network would do to the packets that an engine sends, for testing. Chances are per
/// packet, from 0 to 1. The ring has no packets, and ignores all this.
///
/// With any fault but `reset`, both ends of a connection check and repair packets as they do on
/// UDP, and large messages go through packets too.
struct faults {
  double loss = 0;
  double duplication = 0;
  double reordering = 0;  ///< The packet is held back for up to 200 µs.
  double corruption = 0;  ///< One bit is flipped.
  double reset = 0;       ///< The connection breaks, on a transport that has connections.
  double partition = 0;   ///< Nothing reaches that peer for `partition_time`.
  std::chrono::nanoseconds partition_time = std::chrono::milliseconds{50};
  std::chrono::nanoseconds delay{};
  /// All of the engine's packets share it, and it queues for up to 2 ms. Zero is none.
  std::size_t bottleneck_bytes_per_second = 0;
  std::uint64_t seed = 1;

  [[nodiscard]] bool need_repair() const noexcept {
    return loss + duplication + reordering + corruption + partition > 0 || delay.count() > 0 ||
           bottleneck_bytes_per_second > 0;
  }
};

}  // namespace weft
