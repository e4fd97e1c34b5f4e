#include "attempt.hpp"

#include <utility>

#include "breach.hpp"

namespace weft::soak {

attempt::attempt(const asio::any_io_executor& executor, std::string description)
    : watch_{new watch{std::move(description),
                       asio::steady_timer{executor, hang_limit},
                       asio::steady_timer{executor},
                       {}}} {
  watch_->hang_timer.async_wait([weak = std::weak_ptr{watch_}](std::error_code stopped) {
    const auto pending = weak.lock();
    if (pending && !stopped) throw breach{"{} hangs", pending->description};
  });
}

void attempt::cancel_soon(dice& random) {
  cancelled_ = true;
  const std::chrono::microseconds delay{random.of_any_magnitude(20'000) - 1};
  if (random.one_in(2)) {
    limit_ = delay;
    return;
  }
  watch_->cancel_timer.expires_after(delay);
  watch_->cancel_timer.async_wait([weak = std::weak_ptr{watch_}](std::error_code) {
    if (const auto pending = weak.lock()) pending->cancel.emit(asio::cancellation_type::terminal);
  });
}

}  // namespace weft::soak
