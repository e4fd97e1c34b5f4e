#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <system_error>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/cancellation_signal.hpp>

#include <weft/timeout.hpp>

#include "dice.hpp"
#include "tasks.hpp"

namespace weft::soak {

/// Many times the peer timeout. What takes longer has hung.
inline constexpr std::chrono::seconds hang_limit{40};

/// Watches over one operation: keeps its error, cancels it if asked to, and throws `breach` out of
/// the event loop if it hangs.
class attempt {
 public:
  attempt(const asio::any_io_executor& executor, std::string description);

  /// Within a few milliseconds, by its timeout or through its slot.
  void cancel_soon(dice& random);

  /// From now on, no length of time is a hang.
  void allow_any_time() { watch_->hang_timer.cancel(); }

  [[nodiscard]] auto token() {
    return timeout(limit_,
                   asio::bind_cancellation_slot(watch_->cancel.slot(),
                                                asio::redirect_error(asio::use_awaitable, error)));
  }

  /// Whether it was aborted, and by us.
  [[nodiscard]] bool aborted() const noexcept {
    return cancelled_ && error == asio::error::operation_aborted;
  }
  [[nodiscard]] bool cancelled() const noexcept { return cancelled_; }
  [[nodiscard]] const std::string& description() const noexcept { return watch_->description; }

  std::error_code error;

 private:
  // A timer that has expired runs its handler even after it has been destroyed.
  struct watch {
    std::string description;
    asio::steady_timer hang_timer;
    asio::steady_timer cancel_timer;
    asio::cancellation_signal cancel;
  };

  std::shared_ptr<watch> watch_;
  std::chrono::nanoseconds limit_ = std::chrono::nanoseconds::max();
  bool cancelled_ = false;
};

}  // namespace weft::soak
