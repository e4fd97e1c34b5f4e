#include "matcher.hpp"

#include <weft/batch.hpp>

namespace weft::detail {
namespace {

// That one batch takes before the loop may go on.
constexpr std::size_t most_bytes_per_step = 256 << 10;

}  // namespace

void matcher::bind(receive_operation& receive, message_reader* bound) {
  if (bound != nullptr) {
    receive.lane = &bound->receiver.lane(receive.target.channel);
  } else {
    receive.any_peer = &any_peer(receive.target.channel);
    receive.any_peer->in_use = true;
  }
}

// The one that a receive looks at first. Null if it has no input.
message_reader* matcher::reader_for(message_reader* bound, std::uint16_t channel, match wanted) {
  message_reader* reader = bound != nullptr ? bound : readers.serve(channel, wanted);
  return reader != nullptr && reader->has_input() && reader->fill() ? reader : nullptr;
}

bool matcher::take_in_place(receive_operation& receive, message_reader* from) {
  if (from == nullptr) return false;
  inbound_lane& lane =
      receive.lane != nullptr ? *receive.lane : from->receiver.lane(receive.target.channel);
  return from->receiver.take_run(lane, from->rest(), receive);
}

void matcher::start(receive_operation& receive, message_reader* bound) {
  if (receive.of_claim) return read_claim(receive);
  bind(receive, bound);
  receive.rank = next_rank();
  if (batch_receive* batch = as_batch(receive)) {
    start_batch(*batch, bound);
  } else if (take_in_place(receive, reader_for(bound, receive.target.channel, receive.wanted()))) {
    return engine_.complete(receive);
  } else {
    match_or_wait(receive);
  }
  // Its message may be the one that a reader has stopped at.
  message_reader* reader = bound != nullptr ? bound : readers.first();
  if (receive.posted_in != nullptr && reader != nullptr && reader->has_input())
    reader->read(unmatched::leave);
}

[[gnu::noinline]] void matcher::start_batch(batch_receive& batch, message_reader* bound) {
  if (!engine_.env.regions.empty()) {
    for (const incoming& each : batch.slots) engine_.pin(batch, part_of(each.space));
  }
  for (std::size_t bytes = 0; batch.count < batch.slots.size() && bytes < most_bytes_per_step;) {
    message_reader* from = reader_for(bound, batch.target.channel, batch.slots[batch.count].wanted);
    const std::size_t before = from != nullptr ? from->position() : 0;
    if (!take_in_place(batch, from)) break;
    bytes += from->position() - before;
  }
  go_on(batch);
}

void matcher::aim(batch_receive& batch) noexcept {
  const incoming& next = batch.slots[batch.count];
  batch.tag = next.wanted.tag;
  batch.mask = next.wanted.mask;
  batch.next_part = part_of(next.space);
  batch.bytes = list_of(batch.next_part);
}

[[gnu::noinline]] void matcher::go_on(batch_receive& batch) noexcept {
  if (batch.count == batch.slots.size()) return engine_.complete(batch);
  if (batch.cancelled && batch.count < batch.least) return engine_.complete(batch, aborted());
  aim(batch);
  seek(batch);
}

// Each message that a batch is given brings it back here, so only the outermost call loops.
[[gnu::noinline]] void matcher::seek(receive_operation& receive) noexcept {
  batch_receive* batch = as_batch(receive);
  if (batch == nullptr) return match_or_wait(receive);
  if (std::exchange(batch->seeking, true)) return;
  for (std::size_t bytes = 0; !batch->done && batch->posted_in == nullptr && !batch->in_transfer;
       bytes += cost_of(batch->size)) {
    if (batch->count >= batch->least) {
      const waiting_message* next = oldest_stored(receive, receive.wanted());
      if (next == nullptr || next->state != waiting_message::form::eager ||
          next->size > batch->bytes.size || bytes >= most_bytes_per_step) {
        engine_.complete(receive);
        break;
      }
    } else if (bytes >= most_bytes_per_step) {
      paused_.push_back(receive);
      engine_.env.timers.expire_within(pause_, transport::duration{1});
      break;
    }
    match_or_wait(receive);
  }
  batch->seeking = false;
}

void matcher::resume_batches() noexcept {
  memory::intrusive_list<operation> resumed;
  resumed.append(paused_);
  while (operation* next = resumed.pop_front()) seek(static_cast<receive_operation&>(*next));
  engine_.traffic = true;
}

void matcher::match_or_wait(receive_operation& receive) noexcept {
  if (waiting_message* waiting = oldest_stored(receive, receive.wanted())) {
    waiting->lane->receiver.give(*waiting, receive);
  } else if (receive.lane == nullptr) {
    receive.any_peer->receives.add(receive);
  } else if (const std::error_code ending = receive.lane->receiver.ending()) {
    engine_.complete(receive, ending);
  } else {
    receive.lane->own.receives.add(receive);
  }
}

bool matcher::withdraw(receive_operation& receive) noexcept {
  if (receive.posted_in != nullptr) posted_receives::remove(receive);
  return !receive.in_transfer;
}

bool matcher::attempt(receive_operation& receive, message_reader* bound, int most_frames) {
  const std::uint16_t channel = receive.target.channel;
  // True once the search is over.
  const auto look_at = [&](message_reader* reader) {
    for (int frames = 0;; ++frames) {
      if (waiting_message* stored = oldest_stored(receive, receive.wanted())) {
        const bool too_large = receive.kind == receive_operation::mode::into_buffer &&
                               stored->size > receive.bytes.size;
        if (stored->at_hand() || too_large) stored->lane->receiver.give(*stored, receive);
        return true;
      }
      if (reader == nullptr || !reader->fill()) return false;
      if (take_in_place(receive, reader)) return receive.done = true;
      if (frames == most_frames || !reader->read_one(channel, receive.wanted())) return false;
    }
  };
  if (receive.of_claim) {
    read_claim(receive);
  } else {
    bind(receive, bound);
    if (!look_at(bound != nullptr ? bound : readers.serve(channel, receive.wanted())) &&
        bound == nullptr && most_frames > 1) {
      for (message_reader& each : readers.all()) {
        if (look_at(&each)) break;
      }
    }
  }
  memory::unlink<void>(receive);
  return receive.done;
}

bool matcher::copy_in_place(message_reader* bound, std::uint16_t channel, match wanted,
                            const buffer_list& space, found_message& got) {
  message_reader* reader = reader_for(bound, channel, wanted);
  if (reader == nullptr) return false;
  inbound_lane& lane = reader->receiver.lane(channel);
  const bool for_any_peer = bound == nullptr;
  const auto take = [&](std::uint64_t tag, std::span<const std::byte> bytes) {
    if (!wanted.accepts(tag) || bytes.size() > space.size ||
        (lane.is_contested(for_any_peer, 0) &&
         !lane.is_next_for(tag, wanted, for_any_peer, UINT64_MAX))) {
      return false;
    }
    got.tag = tag;
    got.size = bytes.size();
    scatter(space, bytes);
    return true;
  };
  if (reader->receiver.take_run(lane, reader->rest(), 1, take) == 0) return false;
  if (for_any_peer) {
    lane.any_peer.in_use = true;
    got.source = lease_ptr{reader->receiver.source()};
  }
  return true;
}

bool matcher::seems_at_hand(message_reader* bound, std::uint16_t channel, match wanted) {
  if (bound != nullptr) {
    return bound->fill() ||
           bound->receiver.lane(channel).own.messages.oldest_matching(wanted) != nullptr;
  }
  while (message_reader* first = readers.first()) {
    if (first->fill()) return true;
  }
  any_peer_mailbox& box = any_peer(channel);
  box.in_use = true;
  return box.messages.oldest_matching(wanted) != nullptr;
}

// The message returns to its place if the receive cannot take it.
[[gnu::noinline]] void matcher::read_claim(receive_operation& receive) {
  waiting_message& waiting = *receive.claimed.get();
  inbound_lane& lane = *waiting.lane;
  receive.claimed.settle();
  waiting.unclaim();
  if (!lane.receiver.give(waiting, receive) && !lane.receiver.match(waiting)) lane.add(waiting);
}

// Receives get the oldest first. The rest are inserted youngest first, each near the front.
void matcher::put_back(memory::intrusive_list<mail, mail>& claimed) noexcept {
  const auto message_of = [](mail& asked) -> auto& { return static_cast<waiting_message&>(asked); };
  claimed.sort(
      [&](mail& one, mail& other) { return message_of(one).rank < message_of(other).rank; });
  memory::intrusive_list<mail, mail> youngest_first;
  while (mail* oldest = claimed.pop_front()) {
    waiting_message& each = message_of(*oldest);
    message_receiver& in = each.lane->receiver;
    each.unclaim();
    if (each.state == waiting_message::form::withdrawn) {
      in.discard(each);
    } else if (!in.match(each)) {
      youngest_first.push_front(each);
    }
  }
  while (mail* unmatched = youngest_first.pop_front()) {
    message_of(*unmatched).lane->add(message_of(*unmatched));
  }
}

void matcher::discard(waiting_message& claimed) noexcept {
  claimed.unclaim();
  claimed.lane->receiver.discard(claimed);
}

}  // namespace weft::detail
