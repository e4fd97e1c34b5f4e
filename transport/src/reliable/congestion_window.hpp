#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace weft::transport {

/// How many packets may be on a lossy path at once: doubled each round trip until the first loss,
/// then raised by one each round trip and cut by three tenths at each loss, so that flows that
/// share a bottleneck converge on equal shares. Past a fair size, it gives up an eighth
/// for each round trip in which its packets queue, so that a later flow can have its share.
class congestion_window {
 public:
  [[nodiscard]] std::size_t packets() const noexcept { return packets_; }

  /// `in_flight` is from before the acknowledgement. An unused window proves nothing.
  void on_acknowledged(std::uint64_t transmission, std::size_t in_flight, bool queueing) noexcept {
    if (transmission < cut_at_ || 2 * in_flight < packets_) return;
    if (queueing && packets_ >= fair_size) {
      if (++queued_ >= packets_) shrink_to(std::max(packets_ * 7 / 8, fair_size));
      return;
    }
    queued_ = 0;
    if (packets_ < threshold_ || ++acknowledged_ >= packets_) {
      ++packets_;
      acknowledged_ = 0;
    }
  }

  /// Losses among packets that left before the last cut are the same event.
  void on_lost(std::uint64_t transmission, std::uint64_t next_transmission) noexcept {
    if (transmission < cut_at_) return;
    cut_at_ = next_transmission;
    shrink_to(std::max(packets_ * 7 / 10, smallest));
  }

 private:
  void shrink_to(std::size_t packets) noexcept {
    threshold_ = packets_ = packets;
    acknowledged_ = queued_ = 0;
  }

  static constexpr std::size_t initial = 16;    // The largest message that is always eager fits.
  static constexpr std::size_t smallest = 4;    // Enough for a loss to show as a gap.
  static constexpr std::size_t fair_size = 48;  // A whole batch of datagrams fits.

  std::size_t packets_ = initial;
  std::size_t threshold_ = SIZE_MAX;
  std::size_t acknowledged_ = 0;
  std::size_t queued_ = 0;  // In a row.
  std::uint64_t cut_at_ = 0;
};

}  // namespace weft::transport
