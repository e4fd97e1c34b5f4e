#include "core.hpp"

#include <algorithm>
#include <thread>

#include <asio/error.hpp>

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
}

core::~core() {
  assert(sessions_ == 0 && unfinished_.empty() && ready_.empty());
  while (connection* left = connections_.front()) destroy(*left);
}

bool core::take_in() {
  if (inbox_.has_mail()) read_mail();
  const bool any = networks.poll();
  for (connection& each : scheduled_) each.take_in();
  return shared.timers.run_expired() || any;
}

void core::run_next() {
  operation& next = *ready_.pop_front();
  traffic_ = true;
  if (next.foreign) {
    inbox_.forget(next);
    if (inbox_.has_mail()) read_mail();
  }
  next.deliver();
}

void core::end_turn() {
  if (scheduled_.empty()) return;
  memory::intrusive_list<connection, scheduled> due;
  due.append(scheduled_);
  while (connection* next = due.pop_front()) {
    next->end_turn();
    if (next->finished()) destroy(*next);
  }
  readers.end_pass();
}

[[gnu::noinline]] void core::catch_up() {
  if (driver_ != nullptr && !std::exchange(awake_, true)) driver_->wake();
  if (inbox_.has_mail()) read_mail();
}

// Messages go back first and together, so that the order of dropping them does not matter.
void core::read_mail() {
  if (!mail_.empty()) return;  // An operation in the mail has started or cancelled another.
  inbox_.take(mail_);
  std::vector<waiting_message*> returned;
  for (const inbox::request& asked : mail_) {
    if (asked.what == inbox::kind::put_back) returned.push_back(asked.claimed);
  }
  put_back(returned);

  for (const inbox::request& asked : mail_) {
    if (asked.what == inbox::kind::start) start(*asked.subject);
    if (asked.what == inbox::kind::cancel) cancel(*asked.subject);
    if (asked.what == inbox::kind::discard) discard(*asked.claimed);
    if (asked.what == inbox::kind::end_lease) {
      --leases_;
      const std::unique_ptr<lease> ended{asked.unheld};
      if (ended->leased != nullptr) ended->leased->on_lease_ended(*ended);
    }
  }
  mail_.clear();
}

std::unique_lock<std::recursive_mutex> core::lock() {
  ++waiting_for_mutex_;
  std::unique_lock held{mutex_};
  --waiting_for_mutex_;
  return held;
}

std::unique_lock<std::recursive_mutex> core::lock_for_turn() {
  while (waiting_for_mutex_ > 0) std::this_thread::yield();
  return std::unique_lock{mutex_};
}

bool core::start(operation& started) {
  if (abandoned_) {
    complete(started, asio::error::operation_aborted);
    if (driver_ == nullptr) discard_operations();
    return false;
  }
  started.begin();
  if (started.done) return false;
  unfinished_.push_back(started);
  if (!shared.regions.empty()) pin_buffers(started);
  if (started.limit != operation::no_limit) {
    driver_->read_clock();
    shared.timers.expire_within(started.deadline, started.limit);
  }
  return true;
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

void core::cancel(operation& cancelled) {
  if (cancelled.done) return;
  cancelled.cancelled = true;
  if (cancelled.withdraw()) complete(cancelled, asio::error::operation_aborted);
}

std::shared_ptr<acceptor> core::listen(const transport::address& local) {
  if (abandoned_) {
    throw std::system_error{asio::error::operation_aborted, "the engine's executor has shut down"};
  }
  if (inbox_.has_mail()) read_mail();
  return acceptors_.emplace_back(std::make_shared<acceptor>(*this, local));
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

lease_ptr core::make_lease(connection* leased) {
  lease_ptr made{*new lease{shared_from_this(), leased}};
  ++leases_;
  return made;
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
  total.budget_bytes_promised = funds.promised();
  total.fragments_in_use = pools.fragments_in_use;
  total.pool_bytes = pools.allocated_bytes;
  total.registrations = shared.regions.registrations_made();
  total.registrations_reused = shared.regions.registrations_reused();
  total.idle_region_bytes = shared.regions.idle_bytes();
  return total;
}

}  // namespace weft::detail
