#include "core.hpp"

#include <algorithm>
#include <thread>

#include <asio/error.hpp>
#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/transport/own_call.hpp>

#include "matching.hpp"
#include "validation.hpp"

namespace weft::detail {
namespace {

// Set aside for packets that wait for an earlier one.
std::size_t reorder_bytes(const options& chosen) noexcept {
  return chosen.receive_budget_bytes / 16;
}

transport::settings for_transport(const options& chosen) {
  return {.spins = chosen.wait == wait_mode::spin,
          .peer_timeout = chosen.peer_timeout,
          .send_window_bytes = chosen.send_window_bytes,
          .reorder_bytes = reorder_bytes(chosen),
          .pools = {chosen.eager_pool_bytes, chosen.max_pool_bytes, chosen.user_fragments},
          .idle_regions = {chosen.idle_regions, chosen.idle_region_bytes},
          .log = chosen.log,
          .secret = chosen.secret,
          .allow_unauthenticated = chosen.allow_unauthenticated};
}

void add(traffic_counters& total, const traffic_counters& more) noexcept {
  using counters = traffic_counters;
  for (const auto field :
       {&counters::messages_sent, &counters::bytes_sent, &counters::messages_received,
        &counters::bytes_received, &counters::packets_sent, &counters::packets_received,
        &counters::retransmits, &counters::duplicates, &counters::resumes}) {
    total.*field += more.*field;
  }
  total.stalled_for_credit += more.stalled_for_credit;
}

// The foreign operation that this thread is handing to its executor.
struct dispatching {
  const operation* subject = nullptr;
  bool dropped = false;
};
[[gnu::tls_model("initial-exec")]] thread_local dispatching being_dispatched;

}  // namespace

core::core(const options& chosen, transport::random_source random, transport::hub::opener open,
           driver& runner)
    : settings{validated(chosen)},
      shared{for_transport(settings), random},
      networks{shared, std::move(open)},
      funds{settings.receive_budget_bytes - reorder_bytes(settings)},
      driver_{&runner},
      inbox_{[&runner] { runner.wake_from_any_thread(); }} {
  shared.injected = settings.faults;
  unpacked_limit_bytes = settings.unpacked_limit_bytes;
}

core::~core() {
  assert(sessions_ == 0 && unfinished_.empty() && ready_.empty());
  while (connection* left = connections_.front()) destroy(*left);
}

bool core::take_in() noexcept {
  if (inbox_.has_mail()) read_mail();
  const transport::own_call ours;  // A poll accepts connections, and a timer dials again.
  const bool any = networks.poll();
  for (connection& each : scheduled_) each.take_in();
  return shared.timers.run_expired() || any;
}

void core::run_next() {
  operation& next = *ready_.pop_front();
  traffic_ = true;
  next.foreign ? dispatch(next) : next.deliver();
}

// If its executor has no memory to queue it in, it stays ready.
[[gnu::noinline]] void core::dispatch(operation& foreign) {
  inbox_.forget(foreign);
  const dispatching outer = std::exchange(being_dispatched, {&foreign});
  const auto was_dropped = [&] { return std::exchange(being_dispatched, outer).dropped; };
  try {
    foreign.deliver();
  } catch (const std::bad_alloc&) {
    if (!was_dropped()) throw;
    return ready_.push_back(foreign);
  } catch (...) {
    if (was_dropped()) foreign.discard();
    throw;
  }
  if (was_dropped()) foreign.discard();
}

bool core::take_back(const operation& dropped) noexcept {
  return being_dispatched.subject == &dropped && (being_dispatched.dropped = true);
}

void core::end_turn() noexcept {
  if (scheduled_.empty()) return;
  memory::intrusive_list<connection, scheduled> due;
  due.append(scheduled_);
  while (connection* next = due.pop_front()) {
    next->end_turn();
    if (funds.shortage() > 0 && relieve_budget()) schedule(*next);
    if (next->has_session() || next->leased()) continue;
    if (next->in.unread_bytes() == 0 || abandoned_) {
      destroy(*next);
    } else if (!memory::linked<orphaned>(*next)) {
      orphans_.push_back(*next);
    }
  }
  readers.end_pass();
}

bool core::make_room(std::size_t bytes) noexcept {
  while (!funds.has_room(bytes) && evict_oldest()) {
  }
  return funds.has_room(bytes);
}

// Live peers could not borrow all that they wanted. True if there is more to be had now.
[[gnu::noinline]] bool core::relieve_budget() noexcept {
  const std::size_t before = funds.promised();
  const std::size_t shortage = funds.consume_shortage();
  while (before - funds.promised() < shortage && evict_oldest()) {
  }
  return funds.promised() < before;
}

// False if no orphan is left to try. What one keeps now, it keeps until it is read.
bool core::evict_oldest() noexcept {
  connection* oldest = orphans_.pop_front();
  if (oldest == nullptr) return false;
  const std::size_t evicted = oldest->leased() ? 0 : oldest->evict();
  if (evicted == 0) return true;
  messages_evicted_ += evicted;
  shared.log([&] {
    return fmt::format(
        "peer {} has no handle, and the budget needs room: {} unread messages evicted",
        oldest->serial_number, evicted);
  });
  return true;
}

[[gnu::noinline]] void core::catch_up() noexcept {
  if (driver_ != nullptr && !std::exchange(awake_, true)) driver_->wake();
  if (inbox_.has_mail()) read_mail();
}

// Messages go back first and together, so that the order of dropping them does not matter.
void core::read_mail() noexcept {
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

void core::answer(const inbox::request& asked) noexcept {
  if (asked.asks == mail::kind::discard)
    return discard(static_cast<waiting_message&>(asked.subject));
  if (asked.asks == mail::kind::end_lease) {
    auto& ended = static_cast<detail::lease&>(asked.subject);
    if (--ended.terms > 0) return;
    --leases_;
    ended.home.reset();  // Whoever has called this holds the core too.
    if (ended.leased != nullptr) ended.leased->close();
    return;
  }
  auto& subject = static_cast<operation&>(asked.subject);
  if (asked.asks != mail::kind::start) cancel(subject);
  if (asked.asks != mail::kind::cancel) start(subject);
}

[[gnu::noinline]] void core::begin_term(detail::lease& taken) noexcept {
  if (taken.terms++ > 0) return;
  taken.home = shared_from_this();
  ++leases_;
}

std::unique_lock<std::recursive_mutex> core::lock() {
  if (inherited()) throw std::system_error{errc::other_process};
  ++waiting_for_mutex_;
  std::unique_lock held{mutex_};
  --waiting_for_mutex_;
  return held;
}

std::unique_lock<std::recursive_mutex> core::lock_for_turn() {
  while (waiting_for_mutex_ > 0) std::this_thread::yield();
  return std::unique_lock{mutex_};
}

void core::start(operation& started) noexcept {
  if (abandoned_ || started.cancelled || started.error) [[unlikely]] {
    complete(started, started.error ? started.error : asio::error::operation_aborted);
    if (driver_ == nullptr) discard_operations();
    return;
  }
  try {
    if (!shared.regions.empty()) pin_buffers(started);
    started.begin();
  } catch (const std::bad_alloc&) {
    if (!started.done) complete(started, transport::no_memory());
  }
  if (started.done) return;
  unfinished_.push_back(started);
  if (started.limit != operation::no_limit) {
    driver_->read_clock();
    shared.timers.expire_within(started.deadline, started.limit);
  }
}

struct region_pin {
  memory::registry::pin region;
  region_pin* next;
};

// A region that is released meanwhile stays until the operation has ended.
void core::pin_buffers(operation& pending) {
  for (const part& each : pending.bytes.parts) {
    memory::region_record* region = shared.regions.covering(each);
    if (region == nullptr || (pending.pins != nullptr && pending.pins->region.get() == region))
      continue;
    pending.pins = &blocks.make<region_pin>(memory::registry::pinned(*region), pending.pins);
  }
}

[[gnu::noinline]] void core::unpin_buffers(operation& ended) noexcept {
  while (ended.pins != nullptr) blocks.destroy(*std::exchange(ended.pins, ended.pins->next));
}

void core::cancel(operation& cancelled) noexcept {
  if (cancelled.done) return;
  cancelled.cancelled = true;
  if (memory::linked<unfinished>(cancelled) && cancelled.withdraw())
    complete(cancelled, asio::error::operation_aborted);
}

listener core::listen(const transport::address& local) {
  if (abandoned_) {
    throw std::system_error{asio::error::operation_aborted, "the engine's executor has shut down"};
  }
  if (inbox_.has_mail()) read_mail();
  const auto opened = std::make_shared<acceptor>(*this, local);
  std::string bound = opened->bound().to_string();
  acceptors_.push_back(opened);
  return {lease(), opened, std::move(bound)};
}

void core::stop_listening(const acceptor& closed) {
  std::erase_if(acceptors_, [&](const auto& each) { return each.get() == &closed; });
}

void core::abandon() {
  abandoned_ = true;
  memory::intrusive_list<operation, unfinished> pending;
  pending.append(unfinished_);
  while (operation* next = pending.pop_front()) {
    unfinished_.push_back(*next);
    cancel(*next);
  }
  acceptors_.clear();  // Only now, when no receive is left to ask for the leases that they hold.
  lent.drop_all();
  for (connection& each : connections_) each.close();
}

void core::shut_down() {
  if (driver_ == nullptr) return;
  inbox_.close();
  abandon();
  read_mail();
  for (connection& each : connections_) each.abort();
  scheduled_.clear();
  networks.close();
  driver_ = nullptr;
  blocks.stop_caching();
}

void core::discard_operations() noexcept {
  const auto alive = shared_from_this();
  while (operation* unrun = ready_.pop_front()) unrun->discard();
}

connection& core::adopt(std::unique_ptr<transport::session> carrier, dialling* dialled_by) {
  auto* adopted = new connection{*this, std::move(carrier), dialled_by};
  connections_.push_back(*adopted);
  ++sessions_;
  return *adopted;
}

void core::destroy(connection& finished) noexcept {
  add(of_past_peers_, finished.traffic);
  delete &finished;
}

engine_counters core::counters() const noexcept {
  engine_counters total{of_past_peers_};
  for (const connection& each : connections_) {
    const peer_counters more = each.counters();
    add(total, more);
    total.queued_bytes += more.queued_bytes;
    total.unread_bytes += more.unread_bytes;
  }
  const transport::pool_usage pools = networks.pools();
  total.peers = sessions_;
  total.packets_dropped = shared.packets_dropped;
  total.messages_evicted = messages_evicted_;
  total.budget_bytes_promised = funds.promised();
  total.fragments_in_use = pools.fragments_in_use;
  total.pool_bytes = pools.allocated_bytes;
  total.registrations = shared.regions.registrations_made();
  total.registrations_reused = shared.regions.registrations_reused();
  total.idle_region_bytes = shared.regions.idle_bytes();
  return total;
}

}  // namespace weft::detail
