// How the holders of a lease are counted. detail/handle.hpp has the picture.
#include "scheduler.hpp"

namespace weft::detail {
namespace {

// Stands in for the holders that a turn has yet to report, so that no other thread counts to zero.
constexpr std::size_t turn_stake = SIZE_MAX / 2;

void add_holders(lease& counted, std::size_t change) noexcept {
  auto& engine = static_cast<scheduler&>(counted.engine);
  const std::size_t before = counted.holders.fetch_add(change, std::memory_order_acq_rel);
  if (before == 0) engine.begin_term(counted);
  if (before + change == 0) engine.end_term(counted);
}

}  // namespace

constinit thread_local const context* context::taking_turn = nullptr;

[[gnu::noinline]] void lease_ptr::add_slowly(lease& counted, std::size_t change) noexcept {
  if (context::taking_turn != &counted.engine) return add_holders(counted, change);
  add_holders(counted, turn_stake);
  counted.in_turn = true;
  counted.holders_in_turn = change;
  counted.next_in_turn = std::exchange(counted.engine.counted_in_turn, &counted);
}

void scheduler::end_turn() noexcept {
  while (lease* counted = counted_in_turn) {
    counted_in_turn = counted->next_in_turn;
    counted->in_turn = false;
    add_holders(*counted, counted->holders_in_turn - turn_stake);
  }
}

void scheduler::begin_term(lease& taken) noexcept {
  if (taken.terms++ > 0) return;
  taken.keeps_engine = shared_from_this();
  ++leases_;
}

void scheduler::end_term(lease& unheld) noexcept {
  const std::shared_ptr<context> alive = unheld.keeps_engine;
  if (!post(unheld, mail::kind::end_lease) && --unheld.terms == 0) unheld.keeps_engine.reset();
}

}  // namespace weft::detail
