#include "runner.hpp"

#include <algorithm>
#include <chrono>
#include <new>

#include <asio/error.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/steady_timer.hpp>
#include <fmt/format.h>

namespace weft::sweep {
namespace {

// More than a spell can refuse.
constexpr unsigned most_attempts = 200;

// A wait is bounded in slices, so that time during which the process did not run does not count.
constexpr std::chrono::milliseconds slice_time{2};
constexpr unsigned most_slices = 2000;

bool is_harmed(const step& each) noexcept {
  return each.connection != nullptr && !each.connection->harm.empty();
}

}  // namespace

bool attempt::was_void() const noexcept {
  return threw || error == std::errc::not_enough_memory || error == asio::error::operation_aborted;
}

std::error_code error_of(const std::exception_ptr& thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
    return {};
  } catch (const std::bad_alloc&) {
    return std::make_error_code(std::errc::not_enough_memory);
  } catch (const std::system_error& error) {
    return error.code();
  } catch (const std::exception& error) {
    breach(ending::wrong_result, fmt::format("a call threw \"{}\"", error.what()));
  }
}

// The timer makes Asio set up its reactor now. That ignores errors and leaks on an exception, so a
// fault there would show nothing about weft.
runner::runner() : io_{std::in_place} { const asio::steady_timer first{*io_}; }

step& runner::begin(std::string_view name, health* connection, step_rules rules,
                    std::function<void(attempt&)> start) {
  rules.cancellable |= rules.any_peer;
  step& made = steps_.emplace_back();
  made.name = name;
  made.connection = connection;
  made.rules = std::move(rules);
  made.start = std::move(start);
  launch(made);
  return made;
}

attempt& runner::new_attempt() {
  attempts_.push_back({.owner = *this, .started = tick()});
  return attempts_.back();
}

void runner::launch(step& next) {
  if (++next.attempts > most_attempts) {
    breach(ending::hang,
           fmt::format("{} fails for ever: {}", next.name, next.last->error.message()));
  }
  attempt& made = new_attempt();
  made.of = &next;
  next.last = &made;
  next.running = true;
  next.cancel_sent = false;
  try {
    next.start(made);
  } catch (...) {
    made.threw = true;
    judge(made, error_of(std::current_exception()));
  }
  made.initiating = false;
}

void runner::insist(std::string_view name, const std::function<void()>& action) {
  for (unsigned tries = 0; tries < most_attempts; ++tries) {
    try {
      const exposed call;
      return action();
    } catch (...) {
      note_failure(name, error_of(std::current_exception()));
    }
  }
  breach(ending::hang, fmt::format("{} throws for ever", name));
}

void runner::complete(attempt& done, std::error_code error) {
  const char* wrong = done.threw        ? "although its initiation threw"
                      : done.ended != 0 ? "twice"
                      : done.initiating ? "inside its initiation"
                                        : nullptr;
  if (wrong != nullptr) {
    breach(ending::wrong_result, fmt::format("the handler of {} ran {}", done.of->name, wrong));
  }
  judge(done, error);
  wake();
}

void runner::judge(attempt& done, std::error_code error) {
  done.ended = tick();
  done.error = error;
  step& whole = *done.of;
  whole.running = false;
  const bool cancelled = whole.cancel_sent && error == asio::error::operation_aborted;
  const bool expected = !done.threw && whole.rules.expected && whole.rules.expected(error);
  whole.finished = true;
  if (!error || cancelled || expected || (is_harmed(whole) && !whole.rules.lasting)) return;

  if (!is_harmed(whole)) note_failure(whole.name, error);
  if (done.threw || error == std::errc::not_enough_memory || whole.rules.stubborn) {
    whole.finished = false;
  } else if (whole.connection == nullptr) {
    breach(ending::wrong_result, fmt::format("{} failed: {}", whole.name, error.message()));
  } else if (!is_harmed(whole)) {
    whole.connection->harm = fmt::format("{}: {}", whole.name, error.message());
  }
}

void runner::note_failure(std::string_view name, std::error_code error) {
  any_failed_ = true;
  if (current_record().struck && !failures_forbidden_) return;
  breach(ending::wrong_result, fmt::format("{} failed with no fault: {}", name, error.message()));
}

void runner::tend_steps() {
  // NOLINTNEXTLINE(modernize-loop-convert): starting a step may add others
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    step& each = steps_[index];
    if (each.rules.any_peer && is_harmed(each)) each.cancel_wanted = true;
    while (!each.finished && !each.running) {
      each.finished = each.cancel_wanted || (is_harmed(each) && !each.rules.lasting);
      if (!each.finished) launch(each);
    }
    if (!each.running || !each.cancel_wanted || std::exchange(each.cancel_sent, true)) continue;
    try {
      const exposed call;
      each.signal.emit(asio::cancellation_type::terminal);
    } catch (const std::exception& error) {
      breach(ending::wrong_result, fmt::format("cancelling {} threw {}", each.name, error.what()));
    }
  }
}

void runner::run_slice() {
  io_->restart();
  try {
    const exposed call;
    io_->run_for(slice_time);
  } catch (const std::exception& error) {
    breach(ending::escaped_exception, error.what());
  }
}

void runner::expect_any_error() {
  for (step& each : steps_) each.rules.expected = [](std::error_code) { return true; };
}

bool runner::comes_true(const std::function<bool()>& holds) {
  const auto work = asio::make_work_guard(*io_);
  for (unsigned slices = 0; slices < most_slices; ++slices) {
    tend_steps();
    if (holds()) return true;
    run_slice();
  }
  return false;
}

void runner::until(std::string_view awaited, const std::function<bool()>& holds) {
  if (!comes_true(holds)) give_up(awaited);
}

void runner::settle() {
  until("the steps", [&] {
    return std::ranges::all_of(steps_, [](const step& each) {
      return each.finished || (each.rules.background && !each.cancel_wanted);
    });
  });
}

void runner::settle_connections() {
  for (step& each : steps_) each.rules.background &= each.connection == nullptr;
  settle();
}

void runner::run_out() {
  for (unsigned slices = 0; slices < most_slices; ++slices) {
    const std::uint64_t before = clock_;
    run_slice();
    // A handler stops the loop too, but it also moves the clock.
    if (!io_->stopped() || clock_ != before) continue;
    if (std::ranges::any_of(steps_, &step::running)) give_up("handlers after run() returned");
    const exposed call;
    return io_.reset();
  }
  give_up("run() to return");
}

void runner::give_up(std::string_view awaited) const {
  std::string text = fmt::format("waited in vain for {}; pending:", awaited);
  std::string_view harm;
  for (const step& each : steps_) {
    if (!each.running) continue;
    if (is_harmed(each)) harm = each.connection->harm;
    if (!each.rules.background || each.cancel_wanted) text += fmt::format(" [{}]", each.name);
  }
  breach(ending::hang, harm.empty() ? text : fmt::format("{}; after {}", text, harm));
}

}  // namespace weft::sweep
