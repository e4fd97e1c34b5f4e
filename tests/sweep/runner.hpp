// Starts operations, tries again those that had no effect, and sees that each ends exactly once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <asio/cancellation_signal.hpp>
#include <asio/io_context.hpp>

#include "injection.hpp"

namespace weft::sweep {

/// What the runner knows of one client's connection.
struct health {
  /// The first error that ended it, if any. It then takes no further part in the exchange.
  std::string harm;
};

struct step_rules {
  bool background = false;  ///< `settle` waits for it only once it has been cancelled.
  bool cancellable = false;
  bool any_peer = false;  ///< It outlives the connection, so harm to that cancels it.
  bool stubborn = false;  ///< No error of its ends a connection: it is tried again.
  bool lasting = false;   ///< It is tried again even after harm to its connection.
  std::function<bool(std::error_code)> expected{};  ///< The errors that are no failure.
};

class runner;
struct step;

/// One start of an operation. The times are readings of the runner's logical clock.
struct attempt {
  [[nodiscard]] bool succeeded() const noexcept { return ended != 0 && !error; }
  /// Whether the contract says that it had no effect.
  [[nodiscard]] bool was_void() const noexcept;

  /// A completion handler that passes its arguments to `then`, sheltered.
  template <class Then>
  auto handler(Then then);
  auto handler();

  runner& owner;
  step* of = nullptr;
  std::uint64_t started = 0;
  std::uint64_t ended = 0;
  std::error_code error{};
  bool threw = false;
  bool initiating = true;
};

struct step {
  std::string_view name;
  health* connection = nullptr;
  step_rules rules;
  std::function<void(attempt&)> start;
  const attempt* last = nullptr;
  unsigned attempts = 0;
  bool running = false;
  bool finished = false;
  bool cancel_wanted = false;
  bool cancel_sent = false;
  asio::cancellation_signal signal{};
};

/// The error that `thrown` stands for. Anything but a lack of some resource is a breach.
[[nodiscard]] std::error_code error_of(const std::exception_ptr& thrown);

class runner {
 public:
  runner();

  [[nodiscard]] asio::io_context& io() noexcept { return *io_; }
  [[nodiscard]] std::uint64_t tick() noexcept { return ++clock_; }
  [[nodiscard]] bool any_failed() const noexcept { return any_failed_; }

  /// Calls `start` now, and again after each failure that had no effect. It is called sheltered,
  /// and exposes its own call into weft.
  step& begin(std::string_view name, health* connection, step_rules rules,
              std::function<void(attempt&)> start);
  /// Calls `action`, exposed, until it does not throw.
  void insist(std::string_view name, const std::function<void()>& action);
  /// A record for an operation that is no step, which its caller fills in.
  attempt& new_attempt();

  void complete(attempt& done, std::error_code error);
  void note_failure(std::string_view name, std::error_code error);
  /// Makes `until` look at its condition again.
  void wake() { io_->stop(); }

  /// Makes any failure a breach, as it is before the fault has struck.
  void forbid_failures(bool now) noexcept { failures_forbidden_ = now; }
  /// Lets the steps that are left end in any way.
  void expect_any_error();

  /// Runs until `holds` does, or for as long as anything may take.
  [[nodiscard]] bool comes_true(const std::function<bool()>& holds);
  /// The same, and a breach if it never does.
  void until(std::string_view awaited, const std::function<bool()>& holds);
  /// Runs until every step has finished, but for those in the background.
  void settle();
  /// The same, and also for those in the background that belong to a connection.
  void settle_connections();
  /// Runs until `run()` would return, checks that no step is left, and destroys the `io_context`.
  void run_out();

 private:
  void launch(step& next);
  void judge(attempt& done, std::error_code error);
  void tend_steps();
  void run_slice();
  [[noreturn]] void give_up(std::string_view awaited) const;

  std::deque<step> steps_;
  std::deque<attempt> attempts_;
  std::optional<asio::io_context> io_;
  std::uint64_t clock_ = 0;
  bool any_failed_ = false;
  bool failures_forbidden_ = false;
};

template <class Then>
struct reporting_handler {
  using cancellation_slot_type = asio::cancellation_slot;
  [[nodiscard]] cancellation_slot_type get_cancellation_slot() const noexcept {
    return mine->of->rules.cancellable ? mine->of->signal.slot() : cancellation_slot_type{};
  }

  void operator()(std::error_code error, auto&&... results) {
    const sheltered bookkeeping;
    mine->owner.complete(*mine, error);
    then(error, results...);
  }

  attempt* mine;
  Then then;
};

template <class Then>
auto attempt::handler(Then then) {
  return reporting_handler<Then>{this, std::move(then)};
}

inline auto attempt::handler() {
  return handler([](std::error_code, auto&...) {});
}

}  // namespace weft::sweep
