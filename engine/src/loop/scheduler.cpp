#include "scheduler.hpp"

#include <thread>

#include <weft/error.hpp>

namespace weft::detail {
namespace {

// The foreign operation that this thread is handing to its executor.
struct dispatching {
  const operation* subject = nullptr;
  bool dropped = false;
};
[[gnu::tls_model("initial-exec")]] thread_local dispatching being_dispatched;

}  // namespace

scheduler::scheduler(options chosen, transport::random_source random, driver& runner)
    : runtime{std::move(chosen), random},
      driver_{&runner},
      inbox_{[&runner] { runner.wake_from_any_thread(); }} {}

// If its executor has no memory to queue it in, it stays ready.
[[gnu::noinline]] void scheduler::dispatch(operation& foreign) {
  inbox_.forget(foreign);
  const dispatching outer = std::exchange(being_dispatched, {&foreign});
  const auto was_dropped = [&] { return std::exchange(being_dispatched, outer).dropped; };
  try {
    foreign.deliver();
  } catch (const std::bad_alloc&) {
    if (!was_dropped()) throw;
    return ready.push_back(foreign);
  } catch (...) {
    if (was_dropped()) foreign.discard();
    throw;
  }
  if (was_dropped()) foreign.discard();
}

bool scheduler::take_back(const operation& dropped) noexcept {
  return being_dispatched.subject == &dropped && (being_dispatched.dropped = true);
}

[[gnu::noinline]] void scheduler::catch_up() noexcept {
  wake();
  read_mail();
}

// Messages go back first and together, so that the order of dropping them does not matter.
[[gnu::noinline]] void scheduler::answer_mail() noexcept {
  if (std::exchange(reading_mail_, true)) return;  // An operation in it has started another.
  inbox::mail_list returned;
  // What comes meanwhile may wait for the next time, or other threads could keep this going.
  std::size_t left = inbox_.take_returned(returned) + 1;
  put_back(returned);
  for (; left > 0; --left) {
    const auto asked = inbox_.take();
    if (!asked) break;
    answer(*asked);
  }
  reading_mail_ = false;
}

void scheduler::answer(const inbox::request& asked) noexcept {
  if (asked.asks == mail::kind::discard) return discard(asked.subject);
  if (asked.asks == mail::kind::end_lease) {
    auto& ended = static_cast<lease&>(asked.subject);
    if (--ended.terms > 0) return;
    --leases_;
    ended.keeps_engine.reset();  // Whoever has called this holds it too.
    if (ended.leased != nullptr) on_unleased(*ended.leased);
    return;
  }
  auto& subject = static_cast<operation&>(asked.subject);
  if (asked.asks != mail::kind::start) cancel(subject);
  if (asked.asks != mail::kind::cancel) start(subject);
}

std::unique_lock<std::recursive_mutex> scheduler::lock() {
  if (inherited()) throw std::system_error{errc::other_process};
  ++waiting_for_mutex_;
  std::unique_lock held{mutex_};
  --waiting_for_mutex_;
  return held;
}

std::unique_lock<std::recursive_mutex> scheduler::lock_for_turn() {
  while (waiting_for_mutex_ > 0) std::this_thread::yield();
  return std::unique_lock{mutex_};
}

void scheduler::start(operation& started) noexcept {
  if (abandoned || started.cancelled || started.error) [[unlikely]] {
    complete(started, started.error ? started.error : aborted());
    if (driver_ == nullptr) discard_operations();
    return;
  }
  outside_start_ |= taking_turn != this;
  try {
    if (!env.regions.empty()) {
      for (const part& each : started.bytes.parts) pin(started, each);
    }
    started.begin();
  } catch (const std::bad_alloc&) {
    if (!started.done) complete(started, memory::no_memory());
  }
  if (started.done) return;
  unfinished_.push_back(started);
  if (started.limit != operation::no_limit) {
    driver_->read_clock();
    env.timers.expire_within(started.deadline, started.limit);
  }
}

void scheduler::cancel(operation& cancelled) noexcept {
  if (cancelled.done) return;
  cancelled.cancelled = true;
  if (memory::linked<unfinished>(cancelled) && cancelled.withdraw()) complete(cancelled, aborted());
}

void scheduler::abandon() {
  abandoned = true;
  memory::intrusive_list<operation, unfinished> pending;
  pending.append(unfinished_);
  while (operation* next = pending.pop_front()) {
    unfinished_.push_back(*next);
    cancel(*next);
  }
  close_peers();  // Only now, when no receive is left to ask for a lease.
}

void scheduler::shut_down() {
  if (driver_ == nullptr) return;
  inbox_.close();
  abandon();
  answer_mail();
  close_links();
  driver_ = nullptr;
  blocks.stop_caching();
}

void scheduler::discard_operations() noexcept {
  const auto alive = shared_from_this();
  while (operation* unrun = ready.pop_front()) unrun->discard();
}

void scheduler::discard_stranded() noexcept {
  const auto alive = shared_from_this();
  memory::intrusive_list<operation, unfinished> pending;
  pending.append(unfinished_);
  while (operation* next = pending.pop_front())
    next->completes_after_shutdown() ? unfinished_.push_back(*next) : next->discard();
}

}  // namespace weft::detail
