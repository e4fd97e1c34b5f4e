#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include <weft/transport/timer.hpp>

namespace weft::detail {

/// Decides how an adaptive engine waits: by polling, by polling and offering its core, or asleep.
///
/// The peer may be waiting for this very core, so an engine that polls offers it. But where others
/// take it for long, the kernel runs a thread that wakes far sooner than one that has yielded.
/// There the engine offers nothing, and polls only while its waits are short.
class patience {
 public:
  /// It polls for this long after traffic, since waking from sleep costs a tenth of it.
  static constexpr transport::duration spin_time = std::chrono::microseconds{200};
  /// A reply from another core often comes sooner than a system call returns.
  static constexpr transport::duration before_offering = std::chrono::microseconds{10};

  void on_traffic(transport::instant now) noexcept {
    if (std::exchange(waiting_, false)) waited_long_ = now - last_traffic_ >= spin_time;
    last_traffic_ = now;
  }
  void on_idle_turn() noexcept { waiting_ = true; }
  void on_core_returned(transport::instant offered, transport::instant now) noexcept {
    if (now - offered < spin_time) return;
    contended_until_ = now + std::min(32 * (now - offered), longest_contention);
  }

  [[nodiscard]] bool may_sleep(transport::instant now) const noexcept {
    return now - last_traffic_ >= spin_time || (waited_long_ && now < contended_until_);
  }
  [[nodiscard]] bool should_offer_core(transport::instant now) const noexcept {
    return now - last_traffic_ >= before_offering && now >= contended_until_;
  }

 private:
  static constexpr transport::duration longest_contention = std::chrono::milliseconds{100};

  transport::instant last_traffic_;
  transport::instant contended_until_;
  bool waiting_ = false;
  bool waited_long_ = false;
};

}  // namespace weft::detail
