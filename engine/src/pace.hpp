#pragma once

#include <algorithm>
#include <chrono>

#include <weft/transport/timer.hpp>

namespace weft::detail {

/// Keeps an engine's time, and reads the clock no more often than that needs.
///
/// A reading costs as much as a pass over a ring, or a small handler. So while steps are that
/// short, several share one; a single long step brings back a reading for each.
class pace {
 public:
  explicit pace(transport::timer_queue& timers) noexcept : timers_{timers} {}

  [[nodiscard]] transport::instant now() const noexcept { return timers_.now(); }

  void read_clock() noexcept { timers_.set_now(std::chrono::steady_clock::now()); }

  /// Follows each pass and each handler.
  void step() noexcept {
    if (--steps_left_ > 0) return;
    const transport::instant before = now();
    read_clock();
    stride_ = now() - before < short_stride ? std::min(2 * stride_, longest_stride) : 1;
    steps_left_ = stride_;
  }

 private:
  static constexpr transport::duration short_stride = std::chrono::nanoseconds{2000};
  static constexpr int longest_stride = 16;

  transport::timer_queue& timers_;
  int stride_ = 1;
  int steps_left_ = 1;
};

}  // namespace weft::detail
