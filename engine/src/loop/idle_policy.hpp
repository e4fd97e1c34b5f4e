#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <utility>

#include <weft/transport/timer.hpp>

namespace weft::detail {

/// Decides how an engine waits: by polling, by polling and offering its core, or asleep. And for
/// how long it polls before it lets the application's other handlers run.
///
/// The peer may be waiting for this very core, so an engine that polls offers it. But where others
/// take it for long, the kernel runs a thread that wakes far sooner than one that has yielded.
/// There the engine offers nothing, and polls only while its waits are short.
class idle_policy {
 public:
  /// It polls for this long after traffic, since waking from sleep costs a tenth of it.
  static constexpr transport::duration spin_time = std::chrono::microseconds{200};
  /// A reply from another core often comes sooner than a system call returns.
  static constexpr transport::duration before_offering = std::chrono::microseconds{10};

  void on_traffic(transport::instant now) noexcept {
    if (std::exchange(waiting_, false)) waited_long_ = now - last_traffic_ >= spin_time;
    last_traffic_ = now;
    idle_turns_ = 0;
  }
  /// A handler that the engine did not run has started an operation. So the application passes its
  /// work through the loop, and what the engine's next handler leaves there should not wait.
  void on_outside_start(transport::instant now) noexcept { shares_loop_until_ = now + spin_time; }
  void on_idle_turn() noexcept {
    waiting_ = true;
    idle_turns_ = std::min(idle_turns_ + 1, poll_times.size() - 1);
  }
  void on_core_returned(transport::instant offered, transport::instant now) noexcept {
    last_offer_ = now;
    if (now - offered < spin_time) return;
    contended_until_ = now + std::min(32 * (now - offered), longest_contention);
  }

  [[nodiscard]] bool shares_loop(transport::instant now) const noexcept {
    return now < shares_loop_until_;
  }
  /// For how long a turn may find nothing.
  [[nodiscard]] transport::duration poll_time(transport::instant now) const noexcept {
    const std::size_t step = shares_loop(now) ? idle_turns_ : std::max(idle_turns_, alone_from);
    return transport::duration{poll_times[step]};
  }
  [[nodiscard]] bool may_sleep(transport::instant now) const noexcept {
    return now - last_traffic_ >= spin_time || (waited_long_ && now < contended_until_);
  }
  [[nodiscard]] bool should_offer_core(transport::instant now) const noexcept {
    return now - std::max(last_traffic_, last_offer_) >= before_offering && now >= contended_until_;
  }

 private:
  static constexpr transport::duration longest_contention = std::chrono::milliseconds{100};
  // In nanoseconds, for each idle turn since traffic. Yielding costs a system call, so the first
  // waits as long as that takes for a reply.
  static constexpr std::array poll_times{300, 0, 250, 500, 1000, 2000, 4000};
  static constexpr std::size_t alone_from = 5;

  std::size_t idle_turns_ = 0;
  transport::instant shares_loop_until_;
  transport::instant last_offer_;
  transport::instant last_traffic_;
  transport::instant contended_until_;
  bool waiting_ = false;
  bool waited_long_ = false;
};

}  // namespace weft::detail
