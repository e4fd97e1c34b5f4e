#include "matcher.hpp"

namespace weft::detail {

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
  return from->receiver.take_run(lane, from->rest(), receive, false);
}

void matcher::start(receive_operation& receive, message_reader* bound) {
  if (receive.of_claim) return read_claim(receive);
  bind(receive, bound);
  receive.rank = next_rank();
  if (batch_receive* batch = as_batch(receive)) {
    start_batch(*batch, bound);
  } else if (batch_receive* leader = leader_of(receive)) {
    leader->followers.push_back(receive);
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

void matcher::match_or_wait(receive_operation& receive) noexcept {
  if (waiting_message* waiting = oldest_stored(receive, receive.wanted())) {
    waiting->lane->receiver.give(*waiting, receive);
  } else if (receive.lane == nullptr) {
    receive.any_peer->receives.add(receive);
  } else if (const std::error_code ending = receive.lane->receiver.ending()) {
    complete(receive, ending);
  } else {
    receive.lane->own.receives.add(receive);
  }
}

bool matcher::withdraw(receive_operation& receive) noexcept {
  if (receive.posted_in != nullptr) posted_receives::remove(receive);
  if (receive.is_batch && !receive.in_transfer) release_followers(*as_batch(receive));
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
    if (leader_of(receive) != nullptr) return false;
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
  if (!(for_any_peer ? lane.any_peer.receives : lane.own.receives).leaders.empty()) return false;
  const auto fill = [&](std::uint64_t tag, std::span<const std::byte> bytes) {
    if (bytes.size() > space.size) return false;
    got.tag = tag;
    got.size = bytes.size();
    scatter(space, bytes);
    return true;
  };
  if (reader->receiver.take_run(
          lane, reader->rest(), {1, for_any_peer, false}, [&] { return wanted; }, fill) == 0)
    return false;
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

// All are in their places before any is matched, since a batch that gets one looks for its next.
void matcher::put_back(memory::intrusive_list<mail, mail>& claimed) noexcept {
  const auto message_of = [](mail& asked) -> auto& { return static_cast<waiting_message&>(asked); };
  const auto younger = [&](mail& one, mail& other) {
    return message_of(one).rank > message_of(other).rank;
  };
  claimed.sort(younger);  // So that each goes near the front.
  for (mail& each : claimed) {
    waiting_message& returned = message_of(each);
    returned.unclaim();
    returned.state == waiting_message::form::withdrawn ? returned.lane->receiver.discard(returned)
                                                       : returned.lane->add(returned);
  }
  while (mail* oldest = claimed.pop_back()) {
    waiting_message& returned = message_of(*oldest);
    if (returned.is_stored()) static_cast<void>(returned.lane->receiver.match(returned));
  }
}

void matcher::discard(waiting_message& claimed) noexcept {
  claimed.unclaim();
  claimed.lane->receiver.discard(claimed);
}

}  // namespace weft::detail
