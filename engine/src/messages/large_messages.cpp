// The part of `message_receiver` that deals with offers.
#include <algorithm>

#include <weft/batch.hpp>

#include "matcher.hpp"
#include "message_receiver.hpp"

namespace weft::detail {

/// An offer whose bytes move into the buffer of its receive.
class message_receiver::accepted_message final : public incoming_transfer {
 public:
  accepted_message(const waiting_message& offered, receive_operation& receive,
                   std::pmr::memory_resource& blocks) noexcept
      : incoming_transfer{offered.offer_id, blocks},
        lane_{*offered.lane},
        receive_{receive},
        rank_{offered.rank},
        size_{offered.size} {}

  /// The cursor over a slot that is not the batch's next.
  [[nodiscard]] cursor over(const incoming& slot) noexcept {
    slot_space_ = part_of(slot.space);
    return {list_of(slot_space_), size_};
  }

  void on_started() override {
    batch_receive* batch = as_batch(receive_);
    if (batch != nullptr && batch->ahead == nullptr && !batch->arrived_ahead)
      lane_.receiver.accept_ahead(lane_, *batch);
  }

  void on_end(std::error_code error) override {
    message_receiver& receiver = lane_.receiver;
    if (batch_receive* batch = as_batch(receive_); batch != nullptr && batch->ahead == this) {
      batch->ahead = nullptr;
      batch->arrived_ahead = !error;
    } else {
      error ? receiver.on_interrupted(lane_, rank_, receive_, error) : receiver.deliver(receive_);
    }
    receiver.engine_.blocks.destroy(*this);
  }

 private:
  inbound_lane& lane_;
  receive_operation& receive_;
  std::uint64_t rank_;
  std::size_t size_;
  part slot_space_;
};

/// A copy whose bytes move into its own block.
class message_receiver::fetched_copy final : public incoming_transfer {
 public:
  fetched_copy(waiting_message& copy, std::pmr::memory_resource& blocks) noexcept
      : incoming_transfer{copy.offer_id, blocks}, payload{copy.payload()}, copy_{copy} {}

  void on_end(std::error_code error) override {
    message_receiver& receiver = copy_.lane->receiver;
    receiver.on_fetched(copy_, error);
    receiver.engine_.blocks.destroy(*this);
  }

  const part payload;

 private:
  waiting_message& copy_;
};

// It is stored in any case, so no frame behind it waits for a receive.
verdict message_receiver::on_offer(const offer_frame& frame) {
  inbound_lane* to = lanes_.find(frame.channel);
  if (to == nullptr || !to->window.covers(cost_of(0)) || frame.size == 0) return verdict::violation;
  store_offer(*to, frame, false);
  return verdict::taken;
}

verdict message_receiver::on_copy(const offer_frame& frame, unmatched policy) {
  inbound_lane* to = lanes_.find(frame.channel);
  if (to == nullptr || !to->window.covers(cost_of(0)) || frame.size == 0 ||
      frame.size > peer::try_send_bytes) {
    return verdict::violation;
  }
  const receive_operation* receive = to->oldest_receive_for(frame.tag);
  if (policy == unmatched::leave && receive == nullptr) return verdict::left;
  const bool awaited = new_offers_ == waiting_message::form::offered && receive != nullptr &&
                       receive->kind == receive_operation::mode::into_buffer &&
                       frame.size <= receive->bytes.size;
  if (awaited || !fetch(*to, frame)) store_offer(*to, frame, true);
  return verdict::taken;
}

void message_receiver::store_offer(inbound_lane& lane, const offer_frame& frame, bool is_copy) {
  waiting_message& offered = store(lane, frame.tag, frame.size, new_offers_);
  offered.offer_id = frame.id;
  offered.is_copy = is_copy;
  if (offered.state == waiting_message::form::offered) {
    offers_.push_back(offered);
    arrive(offered);
  } else {
    lane.void_offers.push_back(offered);
    if (is_copy) writer_.control(refuse_frame{frame.id});
  }
  top_up(lane);
}

// False, with no effect, if there is no room for it.
bool message_receiver::fetch(inbound_lane& lane, const offer_frame& frame) {
  if (ending_ || writer_.detached() || engine_.abandoned) return false;
  if (!lane.window.make_room(cost_of(frame.size))) return false;
  void* place = engine_.blocks.take(sizeof(fetched_copy));
  waiting_message* copy = nullptr;
  if (memory::attempt(
          [&] { copy = &store(lane, frame.tag, frame.size, waiting_message::form::fetching); })) {
    engine_.blocks.give_back(place, sizeof(fetched_copy));
    return false;
  }
  copy->offer_id = frame.id;
  auto& moving = *new (place) fetched_copy{*copy, engine_.blocks};
  transfers_.accept(moving, cursor{list_of(moving.payload)}, false);
  reveal_gap(lane);
  arrive(*copy);
  top_up(lane);
  return true;
}

void message_receiver::on_fetched(waiting_message& copy, std::error_code error) {
  copy.state = error ? waiting_message::form::lost : waiting_message::form::eager;
  receive_operation* reader = copy.reader;
  if (reader != nullptr && !error) return static_cast<void>(give(copy, *reader));
  if (reader != nullptr) on_interrupted(*copy.lane, copy.rank, *reader, error);
  if (reader != nullptr || copy.discarded) free(copy);
}

void message_receiver::on_withdraw(std::uint64_t id) {
  waiting_message* offered = offers_.find(id);
  if (offered == nullptr) return transfers_.fail(id, errc::withdrawn);
  offers_.erase(*offered);
  offered->state = waiting_message::form::withdrawn;
  if (!offered->claimed) free(*offered);
}

bool message_receiver::accept(waiting_message& offered, receive_operation& receive) {
  const bool owning = receive.kind == receive_operation::mode::owning;
  accepted_message* accepted = nullptr;
  const std::error_code error = memory::attempt([&] {
    if (owning) receive.own(offered.size);
    accepted = &engine_.blocks.make<accepted_message>(offered, receive, engine_.blocks);
  });
  if (error) {
    matcher_.complete(receive, error);
    return false;
  }
  // Nothing shows that a remote write has covered the block, which held another's message before.
  if (owning && !writer_.detached() &&
      writer_.carrier().direct() == transport::direct_way::remote_writes) {
    std::ranges::fill(receive.owned.bytes, std::byte{0});
  }
  receive.in_transfer = true;
  transfers_.accept(*accepted, cursor{receive.bytes, offered.size});
  free(offered);
  return true;
}

// While one message moves, the next of the same peer is accepted, or its bytes would wait for a
// round trip. It is safe only now: the first can no longer be withdrawn, and if it is lost, so is
// the next.
void message_receiver::accept_ahead(inbound_lane& lane, batch_receive& batch) noexcept {
  if (batch.count + 1 >= batch.least || batch.cancelled) return;
  incoming& slot = batch.slots[batch.count + 1];
  waiting_message* next = matcher::oldest_stored(batch, slot.wanted);
  if (next == nullptr || next->lane != &lane || next->state != waiting_message::form::offered ||
      next->size > slot.space.size())
    return;
  accepted_message* accepted = nullptr;
  if (memory::attempt(
          [&] { accepted = &engine_.blocks.make<accepted_message>(*next, batch, engine_.blocks); }))
    return;
  describe(slot, lane.channel, next->tag, next->size);
  batch.ahead = accepted;
  transfers_.accept(*accepted, accepted->over(slot));
  free(*next);
}

// A receive goes back to its place, unless that would hide a gap in the peer's messages from it.
void message_receiver::on_interrupted(inbound_lane& lane, std::uint64_t rank,
                                      receive_operation& receive, std::error_code error) {
  receive.in_transfer = false;
  if (batch_receive* batch = as_batch(receive)) {
    if (batch->ahead != nullptr) transfers_.end(*batch->ahead, error);
    batch->arrived_ahead = false;
  }
  const waiting_message* last = lane.own.messages.youngest();
  const bool leaves_a_gap = last != nullptr && last->rank > rank;
  const bool goes_back = error == errc::withdrawn || (receive.any_peer != nullptr && !leaves_a_gap);
  if (!goes_back || receive.of_claim) return fail(receive, error);
  receive.source = {};
  receive.owned = {};
  if (receive.kind == receive_operation::mode::owning) receive.bytes = {};
  receive.arrived_tag = receive.size = 0;
  receive.cancelled ? matcher_.complete(receive, aborted()) : matcher_.seek(receive);
}

void message_receiver::void_offers(waiting_message::form why) noexcept {
  if (ending_) return;
  new_offers_ = why;
  while (waiting_message* offered = offers_.pop_front()) {
    offered->state = why;
    if (offered->is_copy) writer_.control(refuse_frame{offered->offer_id});
  }
  for (inbound_lane& each : lanes_.all()) hide_last_gaps(each);
}

void message_receiver::hide_last_gaps(inbound_lane& lane) noexcept {
  while (!lane.own.messages.empty() && lane.own.messages.youngest()->is_void()) {
    waiting_message& last = *lane.own.messages.youngest();
    lane.remove(last);
    lane.void_offers.push_front(last);
  }
}

}  // namespace weft::detail
