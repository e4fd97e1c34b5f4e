#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include <weft/transport/timer.hpp>

#include "credit.hpp"

namespace weft::detail {

/// The sender's account of one channel's credit, and what it has to say about it.
class send_window {
 public:
  explicit send_window(std::size_t first_credit) noexcept : credit_{first_credit} {}

  [[nodiscard]] std::size_t credit() const noexcept { return credit_; }
  void spend(std::size_t cost) noexcept { credit_ -= cost; }
  /// The receiver has said that messages lie unread.
  [[nodiscard]] bool backed_up() const noexcept { return backed_up_; }

  /// Nothing can be sent until there is `cost`.
  void lack(std::size_t cost, transport::instant now) noexcept {
    needs_ = cost;
    stalled_since_ = std::min(stalled_since_, now);
  }
  /// Whether spending `cost` would leave enough for small messages. If not, it asks for more.
  [[nodiscard]] bool can_spare(std::size_t cost) noexcept {
    if (cost + base_window_bytes <= credit_) return true;
    needs_ = std::max(needs_, any_more);
    return false;
  }
  /// How much to ask the receiver for, or zero. It is asked for the same only once.
  [[nodiscard]] std::size_t poll_request() noexcept {
    const std::size_t needs = std::exchange(needs_, 0);
    return needs > 0 && std::exchange(asked_, needs) != needs ? needs : 0;
  }

  void on_credit(std::size_t bytes, bool receiver_backed_up, transport::instant now) noexcept {
    credit_ += bytes;
    needs_ = asked_ = credit_at_tick_ = 0;
    backed_up_ = receiver_backed_up;
    end_stall(now);
  }

  /// Returns the credit that has lain idle since the last tick. It is to go back, since it ties up
  /// the receiver's budget.
  [[nodiscard]] std::size_t on_tick(transport::instant now, bool sends_wait) noexcept {
    end_stall(now);
    if (asked_ > any_more && sends_wait) stalled_since_ = now;
    if (std::exchange(credit_at_tick_, credit_) != credit_ || credit_ <= base_window_bytes)
      return 0;
    return std::exchange(credit_, base_window_bytes) - base_window_bytes;
  }

  /// For how long sends have waited for credit.
  [[nodiscard]] transport::duration stalled() const noexcept { return stalled_; }

 private:
  static constexpr std::size_t any_more = 1;  // Asking for this only lets the window grow.

  void end_stall(transport::instant now) noexcept {
    const transport::instant since = std::exchange(stalled_since_, transport::instant::max());
    if (since < now) stalled_ += now - since;
  }

  std::size_t credit_;
  std::size_t needs_ = 0;
  std::size_t asked_ = 0;  // Since the receiver last gave any.
  std::size_t credit_at_tick_ = 0;
  bool backed_up_ = false;
  transport::instant stalled_since_ = transport::instant::max();
  transport::duration stalled_{};
};

}  // namespace weft::detail
