#include "matching.hpp"

#include <algorithm>
#include <ranges>

#include <asio/error.hpp>

#include <weft/peer.hpp>

#include "core.hpp"

namespace weft::detail {
namespace {

// The message is in no mailbox. It returns to its place if the receive cannot take it.
void give(waiting_message& waiting, receive_operation& receive) {
  inbound_lane& lane = *waiting.lane;
  lane.home.reader.note_progress();
  if (!lane.home.in.give(waiting, receive) && !lane.home.in.match(waiting)) lane.put_back(waiting);
}

// Null if the receive has found its message or has failed. Otherwise where it must wait.
posted_receives* match_or_wait(receive_operation& receive) {
  core& engine = core::of(receive.target);
  connection* from = receive.target.held->leased();
  const auto look_in = [&](auto& box) -> posted_receives* {
    waiting_message* waiting = box.oldest_matching(receive.wanted());
    if (waiting == nullptr) return &box.receives;
    waiting->lane->remove(*waiting);
    give(*waiting, receive);
    return nullptr;
  };
  if (from == nullptr) return look_in(engine.any_peer(receive.target.channel));

  posted_receives* queue = look_in(from->in.lane(receive.target.channel).own);
  if (queue == nullptr || !from->in.ending()) return queue;
  engine.complete(receive, from->in.ending());
  return nullptr;
}

std::optional<found_message> try_receive_from(connection& from, std::uint16_t channel, match wanted,
                                              const buffer_list& space, std::error_code& error) {
  inbound_lane& lane = from.in.lane(channel);
  if (waiting_message* stored = lane.own.oldest_matching(wanted)) {
    return take_stored(*stored, space, error);
  }
  const auto found = from.reader.try_receive(lane, wanted, space, error);
  if (!found && lane.own.oldest_matching(wanted) == nullptr) error = from.in.ending();
  return found;
}

std::optional<found_message> try_receive_from_any(core& engine, std::uint16_t channel, match wanted,
                                                  const buffer_list& space,
                                                  std::error_code& error) {
  if (waiting_message* stored = engine.any_peer(channel).oldest_matching(wanted)) {
    return take_stored(*stored, space, error);
  }
  for (frame_reader& reader : engine.readers) {
    inbound_lane& lane = reader.home().in.lane(channel);
    if (const auto found = reader.try_receive(lane, wanted, space, error)) return found;
  }
  return std::nullopt;
}

}  // namespace

void receive_operation::begin() {
  if (of_claim) {
    waiting_message& waiting = *claimed.get();
    claimed.settle();
    waiting.lane->home.in.unclaim(waiting);
    return give(waiting, *this);
  }

  core& engine = core::of(target);
  posted_receives* queue = match_or_wait(*this);
  if (queue == nullptr) return;
  rank = engine.next_rank();
  queue->push_back(*this);

  // Its message may be the one that a reader has stopped at.
  connection* from = target.held->leased();
  frame_reader* reader = from != nullptr ? &from->reader : engine.readers.front();
  if (reader != nullptr && reader->has_input()) reader->read(unmatched::leave);
}

bool receive_operation::withdraw() {
  if (posted_in == nullptr) return false;
  posted_receives::remove(*this);
  return true;
}

void put_back(receive_operation& receive) {
  if (posted_receives* queue = match_or_wait(receive)) queue->put_back(receive);
}

// Receives get the oldest first. The rest are inserted youngest first, each near the front.
void put_back(std::span<waiting_message*> claimed) {
  std::ranges::sort(claimed, {}, &waiting_message::rank);
  for (waiting_message*& each : claimed) {
    inbound& in = each->lane->home.in;
    in.unclaim(*each);
    if (each->state == waiting_message::form::withdrawn) {
      in.discard(*std::exchange(each, nullptr));
    } else if (in.match(*each)) {
      each = nullptr;
    }
  }
  for (waiting_message* unmatched : std::views::reverse(claimed)) {
    if (unmatched != nullptr) unmatched->lane->put_back(*unmatched);
  }
}

void discard(waiting_message& claimed) {
  inbound& in = claimed.lane->home.in;
  in.unclaim(claimed);
  in.discard(claimed);
}

bool try_receive(const handle& target, match wanted, const buffer_list& space, receipt& got,
                 std::error_code& error) {
  core& engine = core::of(target);
  engine.enter();
  error = {};
  if (engine.abandoned()) {
    error = asio::error::operation_aborted;
    return false;
  }
  connection* from = target.held->leased();
  const auto found = from != nullptr
                         ? try_receive_from(*from, target.channel, wanted, space, error)
                         : try_receive_from_any(engine, target.channel, wanted, space, error);
  if (!found) return false;
  // A loop of these may not end the turn for a long time, and its sender must not wait for credit.
  if (found->source->writer.backlog_bytes() > 0) found->source->writer.flush();
  got.tag = found->tag;
  got.size = found->size;
  got.source = peer{from != nullptr ? target : handle{found->source->lease(), target.channel}};
  return true;
}

}  // namespace weft::detail
