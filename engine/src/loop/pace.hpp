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

  void begin_turn() noexcept {
    read_clock();
    turn_end_ = now() + longest_turn;
  }
  [[nodiscard]] bool turn_is_over() const noexcept { return now() >= turn_end_; }

  /// Follows each pass and each handler. False if it is time to yield.
  bool step() noexcept {
    if (--steps_left_ == 0) take_stride();
    return !turn_is_over();
  }

 private:
  [[gnu::noinline]] void take_stride() noexcept {
    const transport::instant before = now();
    read_clock();
    stride_ = now() - before < short_stride ? std::min(2 * stride_, longest_stride) : 1;
    steps_left_ = stride_;
  }

  // The application's other handlers wait no longer than this, plus one handler of ours.
  static constexpr transport::duration longest_turn = std::chrono::microseconds{90};
  static constexpr transport::duration short_stride = std::chrono::nanoseconds{2000};
  static constexpr int longest_stride = 16;

  transport::timer_queue& timers_;
  transport::instant turn_end_;
  int stride_ = 1;
  int steps_left_ = 1;
};

}  // namespace weft::detail
