#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <utility>

#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>

namespace weft::soak {

using task = asio::awaitable<void>;

inline task sleep_for(std::chrono::nanoseconds time) {
  asio::steady_timer timer{co_await asio::this_coro::executor, time};
  co_await timer.async_wait(asio::use_awaitable);
}

/// Coroutines that run side by side. An exception from one leaves `io_context::run` at once.
class task_group {
 public:
  explicit task_group(const asio::any_io_executor& executor)
      : all_done_{executor, asio::steady_timer::time_point::max()} {}

  void spawn(task work) {
    ++running_;
    asio::co_spawn(all_done_.get_executor(), std::move(work), [this](std::exception_ptr failure) {
      if (failure) std::rethrow_exception(failure);
      if (--running_ == 0) all_done_.cancel();
    });
  }

  task join() {
    std::error_code woken;
    if (running_ > 0)
      co_await all_done_.async_wait(asio::redirect_error(asio::use_awaitable, woken));
  }

  [[nodiscard]] std::size_t running() const noexcept { return running_; }

 private:
  asio::steady_timer all_done_;
  std::size_t running_ = 0;
};

}  // namespace weft::soak
