#include "message_receiver.hpp"

#include <algorithm>
#include <utility>

#include <weft/batch.hpp>

#include "matcher.hpp"

namespace weft::detail {
namespace {

using form = waiting_message::form;
using mode = receive_operation::mode;

static_assert(memory::block_cache::rounded(sizeof(waiting_message)) <= cost_of(0));

}  // namespace

message_receiver::~message_receiver() {
  for (inbound_lane& each : lanes_.all()) {
    while (waiting_message* unread = each.own.messages.oldest()) free(*unread);
  }
  while (waiting_message* unread = claimed_.pop_front()) free(*unread);
}

[[gnu::noinline]] inbound_lane& message_receiver::add_lane(std::uint16_t channel) {
  return lanes_.get(channel, *this, channel, matcher_.any_peer(channel), funds_,
                    engine_.settings.channel_window_bytes);
}

bool message_receiver::open(std::uint16_t channel) {
  if (ending_) return true;
  return (lanes_.find(channel) != nullptr || funds_.make_room(base_window_bytes)) &&
         lane(channel).window.open();
}

verdict message_receiver::on_message(const message_frame& frame, std::span<const std::byte>& rest,
                                     unmatched policy) {
  inbound_lane* to = lanes_.find(frame.channel);
  if (to == nullptr || !to->window.covers(cost_of(frame.size)) ||
      frame.size > largest_eager_bytes) {
    return verdict::violation;
  }
  if (!to->void_offers.empty()) reveal_gap(*to);
  receive_operation* receive = to->oldest_receive_for(frame.tag);
  if (receive == nullptr && policy == unmatched::leave) return verdict::left;

  const bool fits =
      receive != nullptr && receive->kind == mode::into_buffer && frame.size <= receive->bytes.size;
  if (fits) posted_receives::remove(*receive);
  if (receive != nullptr && take_run(*to, rest, *receive, true)) {
    if (!fits) posted_receives::remove(*receive);
    matcher_.on_delivered(*receive);
  } else {
    begin_assembling(*to, frame, fits ? receive : nullptr);
    rest = rest.subspan(frame_bytes<message_frame>);
    assemble(rest);
    top_up(*to);
  }
  return verdict::taken;
}

bool message_receiver::take_run(inbound_lane& from, std::span<const std::byte>& rest,
                                receive_operation& receive, bool matched) {
  if (batch_receive* batch = as_batch(receive)) return fill_slots(from, rest, *batch, matched) > 0;
  if (receive.kind == mode::probe) return false;
  const auto fill = [&](std::uint64_t tag, std::span<const std::byte> bytes) {
    if (receive.kind == mode::owning) {
      if (bytes.size() > engine_.settings.owned_message_limit_bytes) return false;
      // A typed one has some room.
      if (bytes.size() > receive.bytes.size) receive.own(bytes.size());
    }
    if (bytes.size() > receive.bytes.size) return false;
    scatter(receive.bytes, bytes);
    describe(receive, tag, bytes.size());
    return true;
  };
  return take_run(
             from, rest, {1, receive.any_peer != nullptr, matched},
             [&] { return receive.wanted(); }, fill) > 0;
}

[[gnu::noinline, gnu::flatten]] std::size_t message_receiver::fill_slots(
    inbound_lane& from, std::span<const std::byte>& rest, batch_receive& batch, bool matched) {
  incoming* slot = &batch.slots[batch.count];
  const auto fill = [&, channel = from.channel](std::uint64_t tag,
                                                std::span<const std::byte> bytes) {
    if (bytes.size() > slot->space.size()) return false;
    copy_bytes(static_cast<std::byte*>(slot->space.data()), bytes.data(), bytes.size());
    describe(*slot++, channel, tag, bytes.size());
    return true;
  };
  const run_terms terms{batch.slots.size() - batch.count, batch.any_peer != nullptr, matched};
  const std::size_t taken = take_run(from, rest, terms, [&] { return slot->wanted; }, fill);
  batch.count += taken;
  return taken;
}

[[gnu::noinline]] void message_receiver::begin_assembling(inbound_lane& lane,
                                                          const message_frame& frame,
                                                          receive_operation* receive) {
  if (receive != nullptr) {
    lane.window.spend(cost_of(frame.size));
    describe(*receive, frame.tag, frame.size);
    receive->in_transfer = true;
    filled_receive_ = receive;
    unfilled_ = cursor{receive->bytes, frame.size};
  } else {
    filled_message_ = &store(lane, frame.tag, frame.size, form::eager);
    filled_payload_ = filled_message_->payload();
    unfilled_ = cursor{list_of(filled_payload_)};
  }
}

[[gnu::noinline]] void message_receiver::assemble(std::span<const std::byte>& rest) {
  const std::size_t piece = std::min(rest.size(), unfilled_.left());
  unfilled_.write(rest.first(piece));
  rest = rest.subspan(piece);
  ++pieces_;
  if (assembling()) return;
  filled_receive_ != nullptr ? deliver(*std::exchange(filled_receive_, nullptr))
                             : arrive(*std::exchange(filled_message_, nullptr));
}

verdict message_receiver::on_want(const want_frame& frame) {
  if (frame.bytes > cost_of(peer::eager_bytes)) return verdict::violation;
  if (ending_) return verdict::taken;
  if (!open(frame.channel)) {
    writer_.control(credit_frame{frame.channel, 0, credit_frame::state::refused});
    return verdict::taken;
  }
  inbound_lane& starved = lane(frame.channel);
  starved.window.starve(frame.bytes);
  send_credit(starved);
  if (starved.window.starves() && !starved.linked()) starved_.push_back(starved);
  return verdict::taken;
}

verdict message_receiver::on_spare(const spare_frame& frame) {
  inbound_lane* to = lanes_.find(frame.channel);
  if (ending_) return verdict::taken;
  if (to == nullptr || !to->window.covers(frame.bytes)) return verdict::violation;
  to->window.take_back(frame.bytes);
  return verdict::taken;
}

[[gnu::noinline]] void message_receiver::send_credit(inbound_lane& lane) {
  using state = credit_frame::state;
  if (const auto news = lane.window.poll_news()) {
    writer_.control(credit_frame{lane.channel, static_cast<std::uint32_t>(news->credit),
                                 news->backed_up ? state::backed_up : state::keeping_up});
  }
  if (lane.window.starves()) return;
  lane.unlink();
  ++lane.reliefs;
}

[[gnu::noinline]] waiting_message& message_receiver::store(inbound_lane& lane, std::uint64_t tag,
                                                           std::size_t size, form state) {
  const bool has_payload = state == form::eager || state == form::fetching;
  const std::size_t stored_bytes = has_payload ? size : 0;
  auto* stored = new (engine_.blocks.take_leaving_room(sizeof(waiting_message) + stored_bytes))
      waiting_message;
  stored->lane = &lane;
  stored->tag = tag;
  stored->size = size;
  stored->state = state;
  stored->has_payload = has_payload;
  lane.window.spend(cost_of(state == form::eager ? size : 0));
  lane.window.hold(cost_of(stored_bytes));
  unread_bytes_ += cost_of(stored_bytes);
  return *stored;
}

[[gnu::noinline]] void message_receiver::arrive(waiting_message& stored) {
  stored.rank = matcher_.next_rank();
  if (!match(stored)) stored.lane->add(stored);
}

[[gnu::noinline]] void message_receiver::reveal_gap(inbound_lane& lane) {
  while (waiting_message* missing = lane.void_offers.pop_front()) arrive(*missing);
}

[[gnu::noinline]] bool message_receiver::match(waiting_message& waiting) {
  while (receive_operation* receive = waiting.lane->oldest_receive_for(waiting.tag)) {
    posted_receives::remove(*receive);
    if (give(waiting, *receive)) return true;
  }
  return false;
}

[[gnu::noinline]] bool message_receiver::give(waiting_message& waiting,
                                              receive_operation& receive) {
  ++given_;
  describe(receive, waiting.tag, waiting.size);
  const bool owning = receive.kind == mode::owning;
  if (waiting.is_void()) {
    fail(receive, waiting.failure());
    free(waiting);
  } else if (receive.kind == mode::probe) {
    waiting.lane->remove(waiting);
    waiting.claimed = true;
    claimed_.push_back(waiting);
    receive.claimed = claim{{lease_ptr{source_}, waiting.lane->channel}, waiting};
    engine_.complete(receive);
  } else if (waiting.size >
             (owning ? engine_.settings.owned_message_limit_bytes : receive.bytes.size)) {
    fail(receive, errc::message_too_large);
    return false;
  } else if (waiting.state == form::offered) {
    return accept(waiting, receive);
  } else if (waiting.state == form::fetching) {
    waiting.lane->remove(waiting);
    waiting.reader = &receive;
    receive.in_transfer = true;
  } else if (owning) {
    receive.owned = {{&waiting, {&engine_, waiting.block_bytes()}}, waiting.payload()};
    retire(waiting);
    deliver(receive);
  } else {
    scatter(receive.bytes, waiting.payload());
    free(waiting);
    deliver(receive);
  }
  return true;
}

void message_receiver::describe(receive_operation& receive, std::uint64_t tag,
                                std::size_t size) noexcept {
  receive.arrived_tag = tag;
  receive.size = size;
  if (receive.any_peer != nullptr) receive.source = lease_ptr{source_};
}

// A slot that is used again mostly names this peer already.
void message_receiver::describe(incoming& slot, std::uint16_t channel, std::uint64_t tag,
                                std::size_t size) noexcept {
  slot.tag = tag;
  slot.size = size;
  handle& named = handle_of(slot.source);
  named.channel = channel;
  if (named.held.get() != &source_) [[unlikely]]
    named.held = lease_ptr{source_};
}

// Both follow `describe`.
void message_receiver::fail(receive_operation& receive, std::error_code error) noexcept {
  if (batch_receive* batch = as_batch(receive)) {
    describe(batch->slots[batch->count], receive.target.channel, receive.arrived_tag, receive.size);
  }
  matcher_.complete(receive, error);
}

void message_receiver::deliver(receive_operation& receive) {
  ++messages_;
  bytes_ += receive.size;
  receive.in_transfer = false;
  if (batch_receive* batch = as_batch(receive)) {
    describe(batch->slots[batch->count++], receive.target.channel, receive.arrived_tag,
             receive.size);
    if (batch->ahead != nullptr || batch->arrived_ahead) {
      const incoming& next = batch->slots[batch->count];
      describe(receive, next.tag, next.size);
      matcher::aim(*batch);
      batch->ahead = nullptr;
      receive.in_transfer = true;
      if (std::exchange(batch->arrived_ahead, false)) deliver(receive);
      return;
    }
  }
  matcher_.on_delivered(receive);
}

// Returns the message's credit, and leaves its block to the caller.
void message_receiver::retire(waiting_message& read) noexcept {
  inbound_lane& from = *read.lane;
  const std::size_t cost = cost_of(read.stored_bytes());
  from.remove(read);
  if (read.state == form::offered) offers_.erase(read);
  read.~waiting_message();
  unread_bytes_ -= cost;
  from.window.release(cost);
  ++from.reliefs;
  top_up(from);
  if (from.linked() || (ending_ && unread_bytes_ == 0)) writer_.schedule();
}

void message_receiver::free(waiting_message& read) noexcept {
  const std::size_t bytes = read.block_bytes();
  retire(read);
  engine_.blocks.give_back(&read, bytes);
}

void message_receiver::discard(waiting_message& unclaimed) {
  if (unclaimed.state == form::offered) writer_.control(decline_frame{unclaimed.offer_id});
  unclaimed.discarded = true;
  if (unclaimed.state != form::fetching) free(unclaimed);
}

std::size_t message_receiver::evict() noexcept {
  std::size_t evicted = 0;
  for (inbound_lane& each : lanes_.all()) {
    if (each.any_peer.in_use) continue;
    for (; !each.own.messages.empty(); ++evicted) free(*each.own.messages.oldest());
  }
  return evicted;
}

void message_receiver::end_turn() {
  for (inbound_lane& starved : starved_) send_credit(starved);
}

void message_receiver::on_tick() {
  for (inbound_lane& starved : starved_) {
    if (starved.starving.stalled(true, starved.reliefs)) fail_receives(starved, errc::backlog_full);
    writer_.schedule();  // Other peers may have freed some budget.
  }
}

void message_receiver::fail_receives(inbound_lane& lane, std::error_code error) noexcept {
  while (receive_operation* hopeless = lane.own.receives.oldest()) {
    posted_receives::remove(*hopeless);
    matcher_.complete(*hopeless, error);
  }
}

void message_receiver::finish(std::error_code error) {
  if (ending_) return;
  ending_ = error;
  starved_.clear();
  unfilled_ = {};
  if (filled_message_ != nullptr) free(*std::exchange(filled_message_, nullptr));
  for (inbound_lane& each : lanes_.all()) {
    each.window.close();
    fail_receives(each, error);
  }
  if (receive_operation* unfilled = std::exchange(filled_receive_, nullptr)) {
    on_interrupted(lane(unfilled->target.channel), UINT64_MAX, *unfilled, error);
  }
  transfers_.fail_all(error);
  for (inbound_lane& each : lanes_.all()) {
    hide_last_gaps(each);
    while (waiting_message* missing = each.void_offers.pop_front()) free(*missing);
  }
}

}  // namespace weft::detail
