#include "outbound.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "connection.hpp"
#include "core.hpp"

namespace weft::detail {
namespace {

// Of the credit spent in one `end_turn`, so that the loop can yield on time.
constexpr std::size_t most_cost_per_turn = 256 << 10;
// Asking for this much only lets the receiver's window grow.
constexpr std::size_t any_more = 1;

}  // namespace

class outbound::offered_message final : public outgoing_transfer {
 public:
  offered_message(outbound& home, outbound_lane& lane, send_operation& send) noexcept
      : outgoing_transfer{home.home_.transfers_out.next_id(), send.bytes,
                          home.home_.engine().blocks},
        home_{home},
        lane_{lane},
        send_{send} {}

  void on_end(std::error_code error) override {
    if (!error) home_.home_.count_sent(send_.bytes.size);
    home_.finish(lane_, send_, error);
    destroy();
  }

  void destroy() noexcept { home_.home_.engine().blocks.destroy(*this); }

 private:
  outbound& home_;
  outbound_lane& lane_;
  send_operation& send_;
};

void outbound::start(send_operation& started) {
  outbound_lane& lane = lanes_.get(started.target.channel, started.target.channel);
  if (started.is_flush) {
    started.tag = copies_made_;
    lane.unfinished.push_back(started);
    return release_flushes(lane);
  }
  if (refusal_) return finish(lane, started, refusal_);

  if (lane.unsent.empty() && send_eagerly(lane, started.tag, started.bytes) == outcome::sent) {
    return home_.engine().complete(started);
  }
  enqueue(lane, started);
}

[[gnu::noinline]] void outbound::enqueue(outbound_lane& lane, send_operation& started) {
  const bool first = lane.unsent.empty();
  lane.unsent.push_back(started);
  lane.unfinished.push_back(started);
  ++unsent_;
  if (first && send_first(lane) != outcome::sent) revisit(lane);
}

void outbound::start_owed(send_operation& started) {
  const bool only_closing = refusal_ == errc::closed && !writer_.detached();
  const std::error_code refusal =
      std::exchange(refusal_, only_closing ? std::error_code{} : refusal_);
  start(started);
  refusal_ = refusal;
}

bool outbound::send_now(std::uint16_t channel, std::uint64_t tag, const buffer_list& bytes) {
  if (refusal_) return false;
  outbound_lane& lane = lanes_.get(channel, channel);
  return lane.unsent.empty() && send_eagerly(lane, tag, bytes) == outcome::sent;
}

bool outbound::try_send(std::uint16_t channel, std::uint64_t tag, const buffer_list& bytes) noexcept
    try {
  if (refusal_) return false;
  outbound_lane& lane = lanes_.get(channel, channel);
  if (!lane.unsent.empty()) return false;
  const outcome result = send_eagerly(lane, tag, bytes);
  return result == outcome::sent || (result == outcome::too_large && offer_copy(lane, tag, bytes));
} catch (const std::bad_alloc&) {
  return false;
}

[[gnu::noinline]] bool outbound::offer_copy(outbound_lane& lane, std::uint64_t tag,
                                            const buffer_list& bytes) {
  core& engine = home_.engine();
  const bool fits =
      copied_bytes_ == 0 || copied_bytes_ + bytes.size <= engine.settings.send_window_bytes;
  if (bytes.size > peer::try_send_bytes || lane.backed_up || !fits) return false;
  const auto make_copy = [&]() -> outgoing_transfer& {
    auto& copy = *new (engine.blocks.take(sizeof(copied_message) + bytes.size)) copied_message{
        *this, copies_made_++, bytes.size, home_.transfers_out.next_id(), engine.blocks};
    gather(copy.bytes.data(), bytes);
    copies_.push_back(copy);
    copied_bytes_ += bytes.size;
    home_.count_sent(bytes.size);
    return copy.moving;
  };
  return offer<copy_frame>(lane, tag, bytes.size, make_copy) == outcome::sent;
}

void copied_message::transfer::on_end(std::error_code error) {
  owner.home.on_copy_ended(owner, error);
}

void outbound::on_copy_ended(copied_message& ended, std::error_code error) {
  const std::size_t size = ended.bytes.size();
  if (error) {
    failure_ = error;
    home_.engine().shared.log([&] {
      return fmt::format("peer {} may lack {} bytes that try_send took: {}", home_.serial_number,
                         size, error.message());
    });
  }
  copied_bytes_ -= size;
  ticks_in_vain_ = 0;
  ended.~copied_message();
  home_.engine().blocks.give_back(&ended, sizeof(copied_message) + size);

  memory::intrusive_list<operation> waiting;
  waiting.append(flushes_behind_copies_);
  while (operation* flush = waiting.pop_front()) {
    await_acknowledgement(static_cast<send_operation&>(*flush));
  }
}

bool outbound::waits_in_vain(bool watched) noexcept {
  const auto moves = [](const copied_message& each) { return each.moving.accepted(); };
  const bool in_vain = !watched && !copies_.empty() && copies_.find(moves) == nullptr;
  ticks_in_vain_ = in_vain ? ticks_in_vain_ + 1 : 0;
  return ticks_in_vain_ > transport::session::ticks_per_timeout;
}

bool outbound::withdraw(send_operation& cancelled) {
  outbound_lane& lane = *lanes_.find(cancelled.target.channel);
  if (auto* offered = static_cast<offered_message*>(cancelled.transfer)) {
    if (offered->accepted()) return false;
    home_.transfers_out.withdraw(*offered);
    writer_.control(withdraw_frame{offered->id});
    offered->destroy();
  } else if (!cancelled.is_flush) {
    --unsent_;
    revisit(lane);  // The next may need less.
  }
  memory::unlink<void>(cancelled);
  memory::unlink<in_lane>(cancelled);
  release_flushes(lane);
  return true;
}

outbound::outcome outbound::send_eagerly(outbound_lane& lane, std::uint64_t tag,
                                         const buffer_list& bytes) {
  const std::size_t size = bytes.size;
  const std::size_t cost = cost_of(size);
  if (size > peer::eager_bytes && !may_go_unasked(lane, size)) return outcome::too_large;
  if (cost > lane.credit) return lack_credit(lane, cost);

  const std::size_t length = frame_bytes<message_frame> + size;
  if (!writer_.should_split(length)) {
    std::byte* const room = writer_.room(length).data();
    if (room == nullptr) return outcome::no_room;
    writer_.advance(length);
    // A ring's reader polls the first cache line, and would take it back while the rest is written.
    gather(room + frame_bytes<message_frame>, bytes);
    encode_frame(room, message_frame{lane.channel, static_cast<std::uint32_t>(size), tag});
    writer_.expect_another(length);
  } else if (!write_across_packets(lane.channel, tag, bytes)) {
    return outcome::no_room;
  }
  lane.credit -= cost;
  eager_packets_ = writer_.packets();
  home_.count_sent(size);
  writer_.end_message();
  return outcome::sent;
}

// A medium message does while its receiver keeps up, and if it leaves credit for small ones.
[[gnu::noinline]] bool outbound::may_go_unasked(outbound_lane& lane, std::size_t size) {
  const std::size_t packets = std::min(medium_packets, home_.session().largest_reserve() - 1);
  if (lane.backed_up || size > packets * writer_.packet_bytes()) return false;
  if (cost_of(size) + base_window_bytes <= lane.credit) return true;
  lane.needs = std::max(lane.needs, any_more);
  revisit(lane);
  return false;
}

// All the packets are set aside first, so that a message is sent whole or not at all.
[[gnu::noinline]] bool outbound::write_across_packets(std::uint16_t channel, std::uint64_t tag,
                                                      const buffer_list& bytes) {
  const message_frame frame{channel, static_cast<std::uint32_t>(bytes.size), tag};
  std::size_t header = frame_bytes<message_frame>;
  if (!writer_.reserve(header + bytes.size)) return false;
  for (cursor rest{bytes}; rest.left() > 0; header = 0) {
    const auto room = writer_.reserved_room(header + rest.left());
    const std::size_t piece = std::min(rest.left(), room.size() - header);
    if (header > 0) encode_frame(room.data(), frame);
    rest.read(room.data() + header, piece);
    writer_.advance(header + piece);
  }
  return true;
}

template <class Frame, class Make>
outbound::outcome outbound::offer(outbound_lane& lane, std::uint64_t tag, std::size_t size,
                                  Make make_transfer) {
  if (cost_of(0) > lane.credit) return lack_credit(lane, cost_of(0));
  const auto room = writer_.room(frame_bytes<offer_frame>);
  if (room.empty()) return outcome::no_room;

  outgoing_transfer* offered = nullptr;
  if (transport::attempt([&] { offered = &make_transfer(); })) return outcome::no_memory;
  home_.transfers_out.offer(*offered);
  encode_frame(room.data(), Frame{lane.channel, size, tag, offered->id});
  writer_.advance(frame_bytes<offer_frame>);
  lane.credit -= cost_of(0);
  writer_.end_message();
  return outcome::sent;
}

// The receiver is asked only when the turn ends, since credit is often on its way already.
[[gnu::noinline]] outbound::outcome outbound::lack_credit(outbound_lane& lane, std::size_t cost) {
  lane.needs = cost;
  lane.stalled_since = std::min(lane.stalled_since, home_.engine().now());
  revisit(lane);
  return outcome::no_credit;
}

outbound::outcome outbound::send_first(outbound_lane& lane) {
  auto& first = static_cast<send_operation&>(*lane.unsent.front());
  outcome result = send_eagerly(lane, first.tag, first.bytes);
  const bool large = result == outcome::too_large;
  if (large) {
    result = offer<offer_frame>(lane, first.tag, first.bytes.size, [&]() -> outgoing_transfer& {
      return *(first.transfer = &home_.engine().blocks.make<offered_message>(*this, lane, first));
    });
  }
  if (result != outcome::sent && result != outcome::no_memory) return result;
  lane.unsent.pop_front();
  --unsent_;
  if (result == outcome::no_memory) finish(lane, first, transport::no_memory());
  if (!large) finish(lane, first, {});
  return outcome::sent;
}

void outbound::revisit(outbound_lane& lane) {
  if (lane.linked()) return;
  to_revisit_.push_back(lane);
  home_.schedule();
}

bool outbound::end_turn() {
  if (to_revisit_.empty()) return false;
  writer_.share();
  std::size_t spent = 0;
  while (outbound_lane* lane = to_revisit_.front()) {
    const std::size_t spent_by_others = spent;
    outcome last = outcome::sent;
    while (last == outcome::sent && !lane->unsent.empty() && spent < most_cost_per_turn) {
      const std::size_t before = lane->credit;
      last = send_first(*lane);
      spent += before - lane->credit;
    }
    if (const std::size_t needs = std::exchange(lane->needs, 0);
        needs > 0 && needs != lane->asked) {
      lane->asked = needs;
      writer_.control(want_frame{lane->channel, static_cast<std::uint32_t>(needs)});
    }
    // The session says when there is room again. A lane that has had none is then still first.
    if (last == outcome::no_room && spent == spent_by_others) return false;
    lane->unlink();
    if (last != outcome::no_credit && !lane->unsent.empty()) {
      to_revisit_.push_back(*lane);
      return last == outcome::sent;
    }
  }
  return false;
}

verdict outbound::on_credit(const credit_frame& frame) {
  outbound_lane* lane = lanes_.find(frame.channel);
  if (lane == nullptr || frame.receiver > credit_frame::state::refused) return verdict::violation;
  lane->credit += frame.bytes;
  lane->needs = lane->asked = lane->credit_at_tick = 0;
  lane->backed_up = frame.receiver == credit_frame::state::backed_up;
  end_stall(*lane);
  if (frame.receiver == credit_frame::state::refused) fail_refused(*lane);
  if (!lane->unsent.empty()) revisit(*lane);
  return verdict::taken;
}

void outbound::end_stall(outbound_lane& lane) noexcept {
  const transport::instant now = home_.engine().now();
  const transport::instant since = std::exchange(lane.stalled_since, transport::instant::max());
  if (since < now) home_.traffic.stalled_for_credit += now - since;
}

// Credit that lies idle goes back, since it ties up the receiver's budget.
void outbound::on_tick() {
  for (outbound_lane& lane : lanes_.all()) {
    end_stall(lane);
    if (lane.asked > any_more && !lane.unsent.empty()) lane.stalled_since = home_.engine().now();
    const bool idle = std::exchange(lane.credit_at_tick, lane.credit) == lane.credit;
    if (!idle || lane.credit <= base_window_bytes || refusal_) continue;
    const auto spare = static_cast<std::uint32_t>(lane.credit - base_window_bytes);
    lane.credit -= spare;
    writer_.control(spare_frame{lane.channel, spare});
  }
}

[[gnu::noinline]] void outbound::finish(outbound_lane& lane, send_operation& ended,
                                        std::error_code error) {
  if (error && error != errc::closed && error != transport::no_memory()) failure_ = error;
  memory::unlink<in_lane>(ended);
  home_.engine().complete(ended, error);
  release_flushes(lane);
}

[[gnu::noinline]] void outbound::release_flushes(outbound_lane& lane) {
  while (!lane.unfinished.empty() && lane.unfinished.front()->is_flush) {
    await_acknowledgement(*lane.unfinished.pop_front());
  }
}

void outbound::await_acknowledgement(send_operation& flush) {
  if (failure_) return home_.engine().complete(flush, failure_);
  if (!copies_.empty() && copies_.front()->number < flush.tag) {
    return flushes_behind_copies_.push_back(flush);
  }
  flush.awaited_packets = packets();
  flushes_.push_back(flush);
  home_.schedule();
}

void outbound::on_acknowledged(std::uint64_t packets) {
  for (operation& flush : flushes_) {
    if (static_cast<send_operation&>(flush).awaited_packets > packets) return;
    home_.engine().complete(flush);
  }
}

void outbound::fail_unsent(std::error_code error) {
  for (outbound_lane& lane : lanes_.all()) {
    while (operation* first = lane.unsent.pop_front()) {
      --unsent_;
      finish(lane, static_cast<send_operation&>(*first), error);
    }
  }
}

// The other channels are unharmed, and this one may be tried again.
void outbound::fail_refused(outbound_lane& lane) {
  for (send_operation& waiting : lane.unfinished) {
    if (waiting.transfer != nullptr) continue;
    if (!waiting.is_flush) --unsent_;
    memory::unlink<in_lane>(waiting);
    home_.engine().complete(waiting, errc::budget_exhausted);
  }
}

void outbound::fail_flushes(std::uint64_t packets, std::error_code error) {
  on_acknowledged(packets);
  for (operation& flush : flushes_) home_.engine().complete(flush, error);
}

std::uint64_t outbound::packets() const noexcept {
  return std::max(eager_packets_, home_.transfers_out.packets());
}

}  // namespace weft::detail
