#include "message_sender.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <weft/batch.hpp>
#include <weft/error.hpp>

namespace weft::detail {
namespace {

// Of the credit spent in one step, so that the loop can yield on time.
constexpr std::size_t most_cost_per_turn = 256 << 10;

// A ring's reader polls the first cache line, and would take it back while the rest is written. So
// the header goes last.
void write_message(std::byte* room, std::uint16_t channel, std::uint64_t tag,
                   const buffer_list& bytes) noexcept {
  const auto size = static_cast<std::uint32_t>(bytes.size);
  gather(room + frame_bytes<message_frame>, bytes);
  encode_frame(room, message_frame{channel, size, tag});
}

// A batch goes on to its next message while this one moves.
struct own_bytes {
  explicit own_bytes(const send_operation& send) noexcept
      : only{send.is_batch ? send.bytes.parts[0] : part{}},
        list{send.is_batch ? list_of(only) : send.bytes} {}

  part only;
  buffer_list list;
};

}  // namespace

class message_sender::offered_message final : own_bytes, public outgoing_transfer {
 public:
  offered_message(message_sender& sender, outbound_lane& lane, send_operation& send) noexcept
      : own_bytes{send},
        outgoing_transfer{sender.transfers_.next_id(), list, sender.engine_.blocks},
        sender_{sender},
        lane_{lane},
        send_{send},
        index_{send.is_batch ? static_cast<batch_send&>(send).issued : 0} {
    send.offered = this;
    ++send.transfers;
  }

  // The next offer of a batch goes ahead of this message's bytes, so that its accept comes in time.
  void on_accepted() override {
    send_.offered = nullptr;
    if (!memory::linked<void>(send_) || sender_.writer_.detached()) return;
    sender_.writer_.share();
    sender_.send_first(lane_);
    sender_.revisit(lane_);
  }

  void on_end(std::error_code error) override {
    let_go();
    if (error) {
      if (send_.is_batch) static_cast<batch_send&>(send_).fail_from(index_);
      sender_.dequeue(lane_, send_, error);
    } else {
      sender_.count_sent(1, list.size);
      memory::linked<void>(send_) ? sender_.revisit(lane_) : sender_.dequeue(lane_, send_, {});
    }
    sender_.engine_.blocks.destroy(*this);
  }

  void withdraw() noexcept {
    let_go();
    if (send_.is_batch) static_cast<batch_send&>(send_).fail_from(index_);
    sender_.transfers_.withdraw(*this);
    sender_.writer_.control(withdraw_frame{id});
    sender_.engine_.blocks.destroy(*this);
  }

 private:
  void let_go() noexcept {
    if (send_.offered == this) send_.offered = nullptr;
    --send_.transfers;
  }

  message_sender& sender_;
  outbound_lane& lane_;
  send_operation& send_;
  std::size_t index_;
};

void message_sender::start(send_operation& started) {
  outbound_lane& lane = lanes_.get(started.target.channel, started.target.channel);
  if (started.is_flush) {
    started.tag = copies_made_;
    lane.unfinished.push_back(started);
    return release_flushes(lane);
  }
  if (refusal_) return finish(lane, started, refusal_);

  if (!started.is_batch && lane.unsent.empty() &&
      send_eagerly(lane, started.tag, started.bytes) == outcome::sent) {
    return engine_.complete(started);
  }
  enqueue(lane, started);
}

[[gnu::noinline]] void message_sender::enqueue(outbound_lane& lane, send_operation& started) {
  if (started.is_batch && !engine_.env.regions.empty()) {
    for (const outgoing& each : static_cast<batch_send&>(started).messages)
      engine_.pin(started, part_of(each.data));
  }
  const bool first = lane.unsent.empty();
  lane.unsent.push_back(started);
  lane.unfinished.push_back(started);
  ++unsent_;
  if (first) send_first(lane);
  if (first && !lane.unsent.empty()) revisit(lane);
}

void message_sender::start_owed(send_operation& started) {
  const bool only_closing = refusal_ == errc::closed && !writer_.detached();
  const std::error_code refusal =
      std::exchange(refusal_, only_closing ? std::error_code{} : refusal_);
  start(started);
  refusal_ = refusal;
}

bool message_sender::send_now(std::uint16_t channel, std::uint64_t tag, const buffer_list& bytes) {
  if (refusal_) return false;
  outbound_lane& lane = lanes_.get(channel, channel);
  return lane.unsent.empty() && send_eagerly(lane, tag, bytes) == outcome::sent;
}

std::size_t message_sender::send_run_now(std::uint16_t channel,
                                         std::span<const outgoing> messages) {
  outbound_lane* lane = lanes_.find(channel);
  if (refusal_ || lane == nullptr || !lane->unsent.empty()) return 0;
  const std::size_t written = write_run(*lane, messages);
  if (written > 0) writer_.end_message();
  return written;
}

bool message_sender::try_send(std::uint16_t channel, std::uint64_t tag,
                              const buffer_list& bytes) noexcept try {
  if (refusal_) return false;
  outbound_lane& lane = lanes_.get(channel, channel);
  if (!lane.unsent.empty()) return false;
  const outcome result = send_eagerly(lane, tag, bytes);
  return result == outcome::sent || (result == outcome::too_large && offer_copy(lane, tag, bytes));
} catch (const std::bad_alloc&) {
  return false;
}

bool message_sender::withdraw(send_operation& cancelled) {
  outbound_lane& lane = *lanes_.find(cancelled.target.channel);
  const bool unsent = !cancelled.is_flush && memory::linked<void>(cancelled);
  const bool cut_short = unsent || cancelled.offered != nullptr;
  memory::unlink<void>(cancelled);
  if (unsent) {
    --unsent_;
    revisit(lane);  // The next may need less.
  }
  if (cancelled.offered != nullptr) static_cast<offered_message*>(cancelled.offered)->withdraw();
  if (cancelled.transfers > 0) {
    if (cut_short) cancelled.error = aborted();
    return false;
  }
  memory::unlink<in_lane>(cancelled);
  release_flushes(lane);
  return true;
}

[[gnu::noinline]] message_sender::outcome message_sender::send_first(outbound_lane& lane) {
  auto& first = static_cast<send_operation&>(*lane.unsent.front());
  if (first.offered != nullptr) return outcome::awaits_accept;
  auto* batch = first.is_batch ? static_cast<batch_send*>(&first) : nullptr;
  const outcome result = batch != nullptr ? send_batch(lane, *batch) : issue(lane, first);
  if (result == outcome::no_memory) {
    dequeue(lane, first, memory::no_memory());
    return outcome::sent;
  }
  if (result == outcome::sent && (batch == nullptr || batch->issued == batch->messages.size()))
    dequeue(lane, first, {});
  return result;
}

// Nothing follows an offer until it is accepted, since a cancel could then leave a hole.
message_sender::outcome message_sender::send_batch(outbound_lane& lane, batch_send& batch) {
  const bool sharing = writer_.share();
  const std::size_t credit = lane.window.credit();
  outcome result = outcome::sent;
  while (result == outcome::sent && batch.offered == nullptr &&
         credit - lane.window.credit() < most_cost_per_turn) {
    batch.issued += write_run(lane, batch.messages.subspan(batch.issued));
    if (batch.issued == batch.messages.size()) break;
    const outgoing& next = batch.messages[batch.issued];
    batch.tag = next.tag;
    batch.next_part = part_of(next.data);
    batch.bytes = list_of(batch.next_part);
    result = issue(lane, batch);
    if (result == outcome::sent) ++batch.issued;
  }
  if (!sharing) writer_.flush();
  return result;
}

// As many small messages as the open packet and the credit allow. Returns how many.
[[gnu::flatten]] std::size_t message_sender::write_run(outbound_lane& lane,
                                                       std::span<const outgoing> messages) {
  // Copies of these stay in registers, although any byte that is written might change the others.
  const std::span<std::byte> room = writer_.room_at_hand();
  std::byte* at = room.data();
  std::byte* const end = at + room.size();
  std::size_t credit = lane.window.credit();
  const std::uint16_t channel = lane.channel;
  auto next = messages.begin();
  for (; next != messages.end(); ++next) {
    const part bytes = part_of(next->data);
    const std::size_t length = frame_bytes<message_frame> + bytes.size();
    const auto left = static_cast<std::size_t>(end - at);
    if (bytes.size() > peer::eager_bytes || length > left || cost_of(bytes.size()) > credit)
        [[unlikely]]
      break;
    write_message(at, channel, next->tag, list_of(bytes));
    at += length;
    memory::prefetch_ahead<true>({at, left - length}, length);
    credit -= cost_of(bytes.size());
  }
  const auto written = static_cast<std::size_t>(next - messages.begin());
  if (written == 0) return 0;
  const auto used = static_cast<std::size_t>(at - room.data());
  writer_.advance(used);
  lane.window.spend(lane.window.credit() - credit);
  eager_packets_ = writer_.packets();
  count_sent(written, used - (written * frame_bytes<message_frame>));
  return written;
}

// Writes the message, or offers it.
message_sender::outcome message_sender::issue(outbound_lane& lane, send_operation& send) {
  const outcome result = send_eagerly(lane, send.tag, send.bytes);
  if (result != outcome::too_large) return result;
  return offer<offer_frame>(lane, send.tag, send.bytes.size, [&]() -> outgoing_transfer& {
    return engine_.blocks.make<offered_message>(*this, lane, send);
  });
}

message_sender::outcome message_sender::send_eagerly(outbound_lane& lane, std::uint64_t tag,
                                                     const buffer_list& bytes) {
  const std::size_t size = bytes.size;
  const std::size_t cost = cost_of(size);
  if (size > peer::eager_bytes && !may_go_unasked(lane, size)) return outcome::too_large;
  if (cost > lane.window.credit()) return lack_credit(lane, cost);

  const std::size_t length = frame_bytes<message_frame> + size;
  if (!writer_.should_split(length)) {
    std::byte* const room = writer_.room(length).data();
    if (room == nullptr) return outcome::no_room;
    writer_.advance(length);
    write_message(room, lane.channel, tag, bytes);
  } else if (!write_across_packets(lane.channel, tag, bytes)) {
    return outcome::no_room;
  }
  writer_.end_message();
  writer_.expect_another(length);
  lane.window.spend(cost);
  eager_packets_ = writer_.packets();
  count_sent(1, size);
  return outcome::sent;
}

// A medium message does while its receiver keeps up, and if it leaves credit for small ones.
[[gnu::noinline]] bool message_sender::may_go_unasked(outbound_lane& lane, std::size_t size) {
  const std::size_t packets = std::min(medium_packets, writer_.carrier().largest_reserve() - 1);
  if (lane.window.backed_up() || size > packets * writer_.packet_bytes()) return false;
  if (lane.window.can_spare(cost_of(size))) return true;
  revisit(lane);
  return false;
}

// All the packets are set aside first, so that a message is sent whole or not at all.
[[gnu::noinline]] bool message_sender::write_across_packets(std::uint16_t channel,
                                                            std::uint64_t tag,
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

// The receiver is asked only when the turn ends, since credit is often on its way already.
[[gnu::noinline]] message_sender::outcome message_sender::lack_credit(outbound_lane& lane,
                                                                      std::size_t cost) {
  lane.window.lack(cost, engine_.now());
  revisit(lane);
  return outcome::no_credit;
}

void message_sender::revisit(outbound_lane& lane) {
  if (lane.linked()) return;
  to_revisit_.push_back(lane);
  writer_.schedule();
}

bool message_sender::end_turn() {
  if (to_revisit_.empty()) return false;
  writer_.share();
  std::size_t spent = 0;
  while (outbound_lane* lane = to_revisit_.front()) {
    const std::size_t spent_by_others = spent;
    outcome last = outcome::sent;
    while (last == outcome::sent && !lane->unsent.empty() && spent < most_cost_per_turn) {
      const std::size_t before = lane->window.credit();
      last = send_first(*lane);
      spent += before - lane->window.credit();
    }
    if (const std::size_t needs = lane->window.poll_request(); needs > 0) {
      writer_.control(want_frame{lane->channel, static_cast<std::uint32_t>(needs)});
    }
    // The session says when there is room again. A lane that has had none is then still first.
    if (last == outcome::no_room && spent == spent_by_others) return false;
    lane->unlink();
    if (last != outcome::no_credit && last != outcome::awaits_accept && !lane->unsent.empty()) {
      to_revisit_.push_back(*lane);
      return last == outcome::sent;
    }
  }
  return false;
}

verdict message_sender::on_credit(const credit_frame& frame) {
  outbound_lane* lane = lanes_.find(frame.channel);
  if (lane == nullptr || frame.receiver > credit_frame::state::refused) return verdict::violation;
  lane->window.on_credit(frame.bytes, frame.receiver == credit_frame::state::backed_up,
                         engine_.now());
  if (frame.receiver == credit_frame::state::refused) fail_refused(*lane);
  if (!lane->unsent.empty()) revisit(*lane);
  return verdict::taken;
}

void message_sender::on_tick() {
  for (outbound_lane& lane : lanes_.all()) {
    const std::size_t spare = lane.window.on_tick(engine_.now(), !lane.unsent.empty());
    if (spare > 0) writer_.control(spare_frame{lane.channel, static_cast<std::uint32_t>(spare)});
  }
}

transport::duration message_sender::stalled_for_credit() const noexcept {
  transport::duration total{};
  for (const outbound_lane& lane : lanes_.all()) total += lane.window.stalled();
  return total;
}

// Nothing more of it is issued. It ends as soon as no transfer holds its memory.
void message_sender::dequeue(outbound_lane& lane, send_operation& send, std::error_code error) {
  if (memory::linked<void>(send)) --unsent_;
  memory::unlink<void>(send);
  if (error) send.error = error;
  if (send.transfers == 0) finish(lane, send, send.error);
}

[[gnu::noinline]] void message_sender::finish(outbound_lane& lane, send_operation& ended,
                                              std::error_code error) {
  if (error && error != errc::closed && error != memory::no_memory() && error != aborted() &&
      error != errc::budget_exhausted) {
    failure_ = error;
  }
  memory::unlink<in_lane>(ended);
  engine_.complete(ended, error);
  release_flushes(lane);
}

void message_sender::fail_unsent(std::error_code error) {
  for (outbound_lane& lane : lanes_.all()) {
    while (operation* first = lane.unsent.front())
      dequeue(lane, static_cast<send_operation&>(*first), error);
  }
}

// The other channels are unharmed, and this one may be tried again.
void message_sender::fail_refused(outbound_lane& lane) {
  for (send_operation& waiting : lane.unfinished) {
    if (!waiting.is_flush) continue;
    memory::unlink<in_lane>(waiting);
    engine_.complete(waiting, errc::budget_exhausted);
  }
  while (operation* first = lane.unsent.front())
    dequeue(lane, static_cast<send_operation&>(*first), errc::budget_exhausted);
}

}  // namespace weft::detail
