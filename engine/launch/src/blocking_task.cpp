#include "blocking_task.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>
#include <mutex>
#include <new>
#include <optional>
#include <thread>
#include <utility>

#include <asio/bind_executor.hpp>
#include <asio/system_executor.hpp>

#include <weft/custom_operation.hpp>
#include <weft/memory/attempt.hpp>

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

class run_sequel : public custom_operation {
 public:
  run_sequel(origin subject, blocking_task::sequel next) noexcept
      : custom_operation{std::move(subject)}, next_{std::move(next)} {}

  void begin() final {
    std::exchange(next_, {})();
    complete();
  }

 protected:
  ~run_sequel() = default;

 private:
  blocking_task::sequel next_;
};

class task_runner {
 public:
  // Never destroyed, since its thread may be stuck.
  static task_runner& of_process() {
    static auto* const only = new task_runner;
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
  task_runner() {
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

struct blocking_task::way_back {
  std::mutex mutex;
  std::optional<engine_ref> engine;
};

blocking_task::blocking_task(const engine_ref& engine, std::function<sequel(std::stop_token)> work)
    : way_back_{std::make_shared<way_back>()} {
  way_back_->engine = engine;
  task_runner::of_process().start(std::packaged_task<void(std::stop_token)>{
      [back = way_back_, work = std::move(work)](const std::stop_token& leaving) {
        sequel next = work(leaving);
        const std::scoped_lock lock{back->mutex};
        // A handler with an executor of its own lets the operation start from this thread. If there
        // is no memory for that, the join times out.
        auto ignored =
            asio::bind_executor(asio::system_executor{}, [](std::error_code /*none*/) {});
        if (!back->engine) return;
        static_cast<void>(memory::attempt(
            [&] { async_start<run_sequel>(*back->engine, std::move(ignored), std::move(next)); }));
      }});
}

blocking_task::~blocking_task() {
  const std::scoped_lock lock{way_back_->mutex};
  way_back_->engine.reset();
}

}  // namespace weft::detail
