#include "peer_table.hpp"

#include <fmt/format.h>

namespace weft::detail {
namespace {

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

peer_table::peer_table(runtime& engine, matcher& matching, grant_table& grants)
    : all_{engine, matching, grants,
           budget{engine.settings.receive_budget_bytes - engine.env.settings.reorder_bytes}} {
  all_.funds.reclaim = [this] { return evict_oldest(); };
}

peer_table::~peer_table() {
  while (connection* left = connections_.front()) destroy(*left);
}

connection& peer_table::adopt(std::unique_ptr<transport::session> carrier,
                              dial_observer* dialled_by) {
  auto* adopted = new connection{all_, std::move(carrier), dialled_by};
  connections_.push_back(*adopted);
  return *adopted;
}

void peer_table::destroy(connection& finished) noexcept {
  add(of_past_peers_, finished.counters());
  delete &finished;
}

void peer_table::end_turn() noexcept {
  transport::wakeup::queue due;
  due.append(all_.engine.due);
  // Who sends first is answered first, and so would stay first, and never see the others' queue.
  if (due.front() != due.back()) due.push_back(*due.pop_front());
  while (auto* next = static_cast<connection*>(due.pop_front())) {
    next->end_turn();
    if (all_.funds.shortage() > 0 && relieve_budget()) next->schedule();
    if (next->has_session() || next->leased()) continue;
    if (next->unread_bytes() == 0 || all_.engine.abandoned) {
      destroy(*next);
    } else if (!memory::linked<orphaned>(*next)) {
      orphans_.push_back(*next);
    }
  }
}

// Live peers could not borrow all that they wanted. True if there is more to be had now.
[[gnu::noinline]] bool peer_table::relieve_budget() noexcept {
  const std::size_t before = all_.funds.promised();
  const std::size_t shortage = all_.funds.consume_shortage();
  while (before - all_.funds.promised() < shortage && evict_oldest()) {
  }
  return all_.funds.promised() < before;
}

// False if no orphan is left to try. What one keeps now, it keeps until it is read.
bool peer_table::evict_oldest() noexcept {
  connection* oldest = orphans_.pop_front();
  if (oldest == nullptr) return false;
  const std::size_t evicted = oldest->leased() ? 0 : oldest->evict();
  if (evicted == 0) return true;
  messages_evicted_ += evicted;
  all_.engine.env.log([&] {
    return fmt::format(
        "peer {} has no handle, and the budget needs room: {} unread messages evicted",
        oldest->number(), evicted);
  });
  return true;
}

engine_counters peer_table::counters() const noexcept {
  engine_counters total{of_past_peers_};
  for (const connection& each : connections_) {
    const peer_counters more = each.counters();
    add(total, more);
    total.queued_bytes += more.queued_bytes;
    total.unread_bytes += more.unread_bytes;
  }
  total.peers = all_.sessions;
  total.messages_evicted = messages_evicted_;
  total.budget_bytes_promised = all_.funds.promised();
  return total;
}

}  // namespace weft::detail
