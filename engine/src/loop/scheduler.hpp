#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>
#include <vector>

#include "forks.hpp"
#include "inbox.hpp"
#include "pace.hpp"
#include "runtime.hpp"

namespace weft::detail {

/// Runs an engine's turns: `asio_driver`, or a simulation.
class driver {
 public:
  using hosts_found = std::function<void(std::vector<std::string>, std::error_code)>;

  /// Sets the engine's time, and has a turn run soon.
  virtual void wake() noexcept = 0;
  virtual void wake_from_any_thread() noexcept = 0;
  virtual void read_clock() = 0;
  /// Calls `found` later, with the numeric addresses of `host`, or with none.
  virtual void look_up(const std::string& host, hosts_found found) = 0;

 protected:
  ~driver() = default;
};

/// Starts and cancels an engine's operations, runs their handlers, and hears other threads. What
/// the engine does besides is left to `core`. It never waits. One pass of its driver is
///
///   take_in();  while (has_ready()) run_next();  end_pass();
///
/// Only a handler throws. Where the engine itself finds no memory, the step has no effect and
/// waits, or its operation fails with `not_enough_memory`, or one peer is given up with
/// `out_of_memory`.
class scheduler : public runtime, public std::enable_shared_from_this<scheduler> {
 public:
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;

  [[nodiscard]] static scheduler& of(const handle& subject) noexcept {
    return static_cast<scheduler&>(subject.engine());
  }

  // For the driver.

  /// Polls the networks, reads what came and runs timers. True if anything happened.
  virtual bool take_in() noexcept = 0;
  [[nodiscard]] bool has_ready() const noexcept { return !ready.empty(); }
  /// Runs one handler, and passes on what it throws.
  void run_next() {
    operation& next = *ready.pop_front();
    traffic = true;
    next.foreign ? dispatch(next) : next.deliver();
  }
  /// Sends what the handlers have left, and what the connections owe.
  virtual void end_pass() noexcept = 0;
  /// Follows the last pass for which `taking_turn` named this engine.
  void end_turn() noexcept;

  /// Whether another pass would do something, even if nothing more arrives.
  [[nodiscard]] bool has_work() const noexcept {
    return has_ready() || !due.empty() || inbox_.has_mail();
  }
  /// Whether it must keep the application's loop running.
  [[nodiscard]] bool busy() const noexcept {
    return has_peers() || !unfinished_.empty() || greeting();
  }
  [[nodiscard]] virtual bool has_peers() const noexcept = 0;
  [[nodiscard]] virtual bool listening() const noexcept = 0;
  /// Whether the engine and all its handles are gone, and its peers have ended.
  [[nodiscard]] bool finished() const noexcept { return leases_ == 0 && !busy() && !has_work(); }
  /// Whether an operation has been started outside a turn since the last call.
  [[nodiscard]] bool consume_outside_start() noexcept {
    return std::exchange(outside_start_, false);
  }
  /// False if something has come meanwhile.
  [[nodiscard]] virtual bool prepare_to_sleep() = 0;
  /// From now on a change calls the driver's `wake`.
  void fall_asleep() noexcept { awake_ = false; }
  void stay_awake() noexcept { awake_ = true; }

  /// Closes every link, so that nothing touches a user's buffer again. The driver is not used
  /// again.
  void shut_down();
  /// Then destroys the handlers, which may own those buffers.
  void discard_operations() noexcept;
  /// And last those of the custom operations that waited for such a handler.
  void discard_stranded() noexcept;

  pace pacing{env.timers};

  // For the public interface.

  /// Whether this process is a forked child of the one that made it. Nothing else may then be used.
  [[nodiscard]] bool inherited() const noexcept { return born_in_.left(); }
  /// Comes first in every call from outside a pass.
  void enter() noexcept {
    if (!awake_ || inbox_.has_mail()) catch_up();
  }
  /// The same, but it reads no mail.
  void wake() noexcept {
    if (driver_ != nullptr && !std::exchange(awake_, true)) driver_->wake();
  }
  /// Held for each of the driver's turns, and by the calls that are safe on any thread.
  /// Throws `std::system_error` if it is `inherited`.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock();
  /// The same, but lets any other thread that is waiting go first.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock_for_turn();

  /// Whether the caller is a handler of this engine's turn, and may do what the next would have.
  [[nodiscard]] bool lets_handler_go_on() noexcept {
    return taking_turn == this && !has_ready() && !inherited() && !inbox_.has_mail() &&
           !abandoned && pacing.step();
  }

  void start(operation& started) noexcept;
  void cancel(operation& cancelled) noexcept;
  /// From any thread. False if nobody will ever read it.
  bool post(mail& subject, mail::kind asks) noexcept {
    return !inherited() && inbox_.post(subject, asks);
  }
  /// Whether `dropped` was being dispatched by this thread, which then decides what becomes of it.
  [[nodiscard]] static bool take_back(const operation& dropped) noexcept;

  /// The lease that stands for the whole engine.
  [[nodiscard]] lease_ptr hold() noexcept { return lease_ptr{lease_}; }
  /// A lease has gained its first holder, or on any thread, has lost its last.
  void begin_term(lease& taken) noexcept;
  void end_term(lease& unheld) noexcept;

  void abandon();
  void look_up(const std::string& host, driver::hosts_found found) {
    driver_->look_up(host, std::move(found));
  }

 protected:
  scheduler(options chosen, transport::random_source random, driver& runner);
  ~scheduler() = default;

  void read_mail() noexcept {
    if (inbox_.has_mail()) answer_mail();
  }

 private:
  [[nodiscard]] virtual bool greeting() const noexcept = 0;
  virtual void on_unleased(connection& dropped) noexcept = 0;
  virtual void put_back(inbox::mail_list& claimed) noexcept = 0;
  virtual void discard(mail& claimed) noexcept = 0;
  /// Gracefully, and then at once.
  virtual void close_peers() = 0;
  virtual void close_links() = 0;

  void catch_up() noexcept;
  void answer_mail() noexcept;
  void answer(const inbox::request& asked) noexcept;
  void dispatch(operation& foreign);

  driver* driver_;  // Null once shut down.
  inbox inbox_;
  birth_process born_in_;
  lease lease_{*this, nullptr};
  std::recursive_mutex mutex_;
  std::atomic<unsigned> waiting_for_mutex_ = 0;
  memory::intrusive_list<operation, unfinished> unfinished_;
  std::size_t leases_ = 0;
  bool reading_mail_ = false;
  bool awake_ = false;
  bool outside_start_ = false;
};

}  // namespace weft::detail
