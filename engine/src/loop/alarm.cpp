#include "alarm.hpp"

#include <atomic>

#include <asio/post.hpp>
#include <asio/strand.hpp>

#include <weft/detail/executor_target.hpp>
#include <weft/memory/attempt.hpp>

namespace weft::detail {
namespace {

using loop_executor = asio::io_context::executor_type;

std::optional<loop_executor> loop_under(const asio::any_io_executor& executor) {
  if (const auto* plain = executor_target<loop_executor>(executor)) return *plain;
  if (const auto* strand = executor_target<asio::strand<loop_executor>>(executor)) {
    return strand->get_inner_executor();
  }
  if (const auto* strand = executor_target<asio::strand<asio::any_io_executor>>(executor)) {
    return loop_under(strand->get_inner_executor());
  }
  return std::nullopt;
}

}  // namespace

// What the handlers share with the alarm.
struct alarm::waits {
  std::function<void()> ring;
  std::atomic<int> on_timer = 0;
  std::atomic<bool> on_descriptor = false;
};

alarm::alarm(const asio::any_io_executor& executor, int descriptor, std::function<void()> ring)
    : waits_{std::make_shared<waits>(std::move(ring))},
      executor_{executor},
      loop_{loop_under(executor)},
      timer_{executor},
      descriptor_{loop_ ? *loop_ : executor, descriptor} {}

alarm::~alarm() { descriptor_.release(); }

void alarm::set(transport::instant deadline) {
  if (!waits_->on_descriptor) watch_descriptor();
  if (deadline == transport::instant::max()) {
    timer_.cancel();
  } else if (waits_->on_timer == 0 || deadline < timer_.expiry()) {
    timer_.expires_at(deadline);
    timer_.async_wait([state = waits_](std::error_code /*cancelled*/) {
      if (--state->on_timer == 0) state->ring();
    });
    ++waits_->on_timer;  // The handler is on this executor, so it has not run yet.
  }
}

void alarm::clear() {
  timer_.cancel();
  descriptor_.cancel();
}

void alarm::watch_descriptor() {
  // The handler restores the count before anything else can lower it, so not behind a strand.
  const auto on_readable = [state = waits_, loop = loop_, executor = executor_](std::error_code) {
    if (loop) loop->on_work_started();
    state->on_descriptor = false;
    if (executor_target<loop_executor>(executor) != nullptr) return state->ring();
    memory::insist([&] { asio::post(executor, [state] { state->ring(); }); });
  };
  waits_->on_descriptor = true;
  try {
    descriptor_.async_wait(asio::posix::descriptor_base::wait_read, on_readable);
  } catch (...) {
    waits_->on_descriptor = false;
    throw;
  }
  if (loop_) loop_->on_work_finished();
}

}  // namespace weft::detail
