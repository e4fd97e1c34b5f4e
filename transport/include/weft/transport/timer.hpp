#pragma once

#include <chrono>
#include <cstddef>

#include <weft/export.hpp>

namespace weft::transport {

using instant = std::chrono::steady_clock::time_point;
using duration = std::chrono::steady_clock::duration;

class timer_queue;

/// A deadline in a `timer_queue`. Destroying it cancels it.
class timer {
 public:
  using action = void (*)(void* target);

  timer(action on_expiry, void* target) noexcept : action_{on_expiry}, target_{target} {}
  timer(const timer&) = delete;
  timer& operator=(const timer&) = delete;
  ~timer() { cancel(); }

  /// A timer that calls `Method` on `target`.
  template <auto Method, class Target>
  [[nodiscard]] static timer calling(Target* target) noexcept {
    return {[](void* self) { (static_cast<Target*>(self)->*Method)(); }, target};
  }

  [[nodiscard]] bool armed() const noexcept { return queue_ != nullptr; }
  inline void cancel() noexcept;

 private:
  friend class timer_queue;

  action action_;
  void* target_;
  timer_queue* queue_ = nullptr;
  instant due_;
  timer* first_child_ = nullptr;
  timer* next_ = nullptr;      // Sibling.
  timer* previous_ = nullptr;  // Sibling, or of a first child, the parent.
};

/// The time as protocol code sees it, and everything that waits for a time. It reads no clock.
///
/// A pairing heap whose links are in the timers, so that arming one cannot fail.
class timer_queue {
 public:
  timer_queue() = default;
  timer_queue(const timer_queue&) = delete;
  timer_queue& operator=(const timer_queue&) = delete;
  ~timer_queue();

  [[nodiscard]] instant now() const noexcept { return now_; }
  void set_now(instant now) noexcept { now_ = now; }

  /// Makes `waiting` expire at `due` or, if it is armed for earlier, then. Deadlines that keep
  /// receding thus cost nothing: their owner looks again on expiry.
  void expire_by(timer& waiting, instant due) noexcept {
    if (!waiting.armed() || due < waiting.due_) arm(waiting, due);
  }
  void expire_within(timer& waiting, duration delay) noexcept {
    expire_by(waiting, delay < instant::max() - now_ ? now_ + delay : instant::max());
  }

  /// At the next multiple of `period`, so that an idle engine wakes once for all its peers.
  void expire_at_multiple(timer& waiting, duration period) noexcept {
    expire_by(waiting, now_ - now_.time_since_epoch() % period + period);
  }

  /// Runs the actions that are due, earliest first. True if there were any.
  bool run_expired() { return next_deadline() <= now_ && run_due(); }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// `instant::max()` when nothing waits.
  [[nodiscard]] instant next_deadline() const noexcept {
    return earliest_ == nullptr ? instant::max() : earliest_->due_;
  }

 private:
  friend class timer;

  bool run_due();
  void arm(timer& waiting, instant due) noexcept;
  WEFT_EXPORT void remove(timer& waiting) noexcept;
  static timer* meld(timer* one, timer* other) noexcept;
  static timer* meld_siblings(timer* first) noexcept;

  instant now_;
  timer* earliest_ = nullptr;
  std::size_t size_ = 0;
};

inline void timer::cancel() noexcept {
  if (armed()) queue_->remove(*this);
}

}  // namespace weft::transport
