#include "errand.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include <asio/post.hpp>

#include "../sure_post.hpp"
#include "pmix.hpp"

namespace weft::detail {
namespace {

// A launcher that no longer answers holds up the exit for no longer than this.
constexpr std::chrono::seconds longest_wait_at_exit{5};

// A new thread inherits the mask, and so do those that PMIx starts from it. None of them then
// takes a signal that the application waits for with `sigwait` or a `signalfd`.
class signals_held_back {
 public:
  signals_held_back() noexcept {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  signals_held_back(const signals_held_back&) = delete;
  signals_held_back& operator=(const signals_held_back&) = delete;
  ~signals_held_back() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

class errand_runner {
 public:
  // Never destroyed, since its thread may be stuck.
  static errand_runner& of_process() {
    static auto* const only = new errand_runner;
    return *only;
  }

  void start(std::packaged_task<void(std::stop_token)> task) {
    const std::scoped_lock lock{mutex_};
    if (exiting_) return;
    ended_ = task.get_future();
    const signals_held_back for_the_thread;
    thread_ = std::jthread{std::move(task)};  // Joins the last, which has posted its sequel.
  }

 private:
  errand_runner() {
    if (std::atexit([] { of_process().on_exit(); }) != 0) throw std::bad_alloc{};
  }

  void on_exit() {
    if (getpid() != process_) return;  // A forked child has neither the threads nor the rank.
    const std::scoped_lock lock{mutex_};
    exiting_ = true;
    if (thread_.request_stop()) {
      if (ended_.wait_for(longest_wait_at_exit) != std::future_status::ready) return;
      thread_.join();
    }
    pmix::finalize();
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::jthread thread_;
  std::future<void> ended_;
  bool exiting_ = false;
};

}  // namespace

struct errand::way_back {
  std::mutex mutex;
  asio::any_io_executor executor;
};

errand::errand(const asio::any_io_executor& executor, std::function<sequel(std::stop_token)> work)
    : way_back_{std::make_shared<way_back>()} {
  way_back_->executor = executor;
  errand_runner::of_process().start(std::packaged_task<void(std::stop_token)>{
      [back = way_back_, work = std::move(work)](const std::stop_token& leaving) {
        sequel next = work(leaving);
        const std::scoped_lock lock{back->mutex};
        if (back->executor) insist([&] { asio::post(back->executor, next); });
      }});
}

errand::~errand() {
  const std::scoped_lock lock{way_back_->mutex};
  way_back_->executor = {};
}

}  // namespace weft::detail
