#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include <weft/transport/timer.hpp>

namespace weft::transport {

/// An estimate of the round-trip time, with the weights of RFC 6298.
class round_trip {
 public:
  /// Without the handshake's time, a flow that starts behind another's queue would take that for
  /// the path. It says nothing of long packets, so it only tells queues apart, and for two periods.
  void start_from(duration handshake, instant now) noexcept {
    handshake_ = handshake;
    handshake_end_ = now + 2 * period;
  }

  void sample(duration measured, instant now) noexcept {
    if (now >= handshake_end_) handshake_ = duration::max();
    latest_ = measured;
    if (least_ == duration::max()) {
      smoothed_ = measured;
      variation_ = measured / 2;
    } else {
      variation_ += (std::chrono::abs(smoothed_ - measured) - variation_) / 4;
      smoothed_ += (measured - smoothed_) / 8;
    }
    // The route may have changed, so the least is that of this period and the one before.
    if (now >= period_end_) {
      least_ = std::exchange(least_of_period_, measured);
      period_end_ = now + period;
    }
    least_of_period_ = std::min(least_of_period_, measured);
    least_ = std::min(least_, measured);
  }

  /// Zero until the first sample.
  [[nodiscard]] duration measured() const noexcept {
    return least_ == duration::max() ? duration{} : smoothed_;
  }
  [[nodiscard]] duration least() const noexcept { return least_; }

  /// Whether the last packet spent longer in queues than on its way, and longer than a busy loop
  /// can take to get to it.
  [[nodiscard]] bool shows_a_queue() const noexcept {
    const duration way = std::min(least_, handshake_);
    return latest_ - std::min(latest_, way) >
           std::max<duration>(way, std::chrono::microseconds{250});
  }

  /// A packet that a later one has overtaken is lost once it is this old.
  [[nodiscard]] duration reordering_limit() const noexcept {
    return std::max(smoothed_, latest_) * 9 / 8;
  }
  /// An acknowledgement that was sent at once is overdue after this long.
  [[nodiscard]] duration overdue() const noexcept { return smoothed_ + 4 * variation_; }

 private:
  static constexpr duration period = std::chrono::seconds{10};

  duration smoothed_ = std::chrono::milliseconds{10};
  duration variation_{};
  duration latest_{};
  duration least_ = duration::max();
  duration least_of_period_ = duration::max();
  duration handshake_ = duration::max();
  instant handshake_end_;
  instant period_end_ = instant::min();
};

}  // namespace weft::transport
