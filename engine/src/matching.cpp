#include "matching.hpp"

#include <algorithm>
#include <ranges>

#include <asio/error.hpp>

#include <weft/peer.hpp>

#include "core.hpp"

namespace weft::detail {
namespace {

constexpr int most_frames_per_try = 512;

// The message is in no mailbox. It returns to its place if the receive cannot take it.
void give(waiting_message& waiting, receive_operation& receive) {
  inbound_lane& lane = *waiting.lane;
  lane.home.reader.note_progress();
  if (!lane.home.in.give(waiting, receive) && !lane.home.in.match(waiting)) lane.put_back(waiting);
}

// Null if the receive has found its message or has failed. Otherwise where it must wait.
posted_receives* match_or_wait(receive_operation& receive) {
  core& engine = core::of(receive.target);
  connection* from = receive.target.held->leased;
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

// What `try_receive` is after, and what it has found.
struct attempt {
  match wanted = any_tag;
  const buffer_list& space;
  found_message& got;
  std::error_code& error;

  // Each returns the connection that `got` speaks of, or null.
  connection* take(waiting_message& stored) const {
    connection& source = stored.lane->home;
    got.tag = stored.tag;
    got.size = stored.size;
    source.reader.note_progress();
    return source.in.give_now(stored, space, error) ? &source : nullptr;
  }

  connection* read(connection& source, inbound_lane& lane) const {
    for (int frames = 0; frames < most_frames_per_try && source.reader.fill(); ++frames) {
      if (source.reader.take_in_place(lane, wanted, space, got.tag, got.size)) return &source;
      if (!source.reader.read_one(lane, wanted)) break;
      waiting_message* last = lane.own.messages.oldest_first().back();
      if (last != nullptr && wanted.accepts(last->tag))
        return take(*lane.own.oldest_matching(wanted));
    }
    return nullptr;
  }

  connection* from(connection& source, inbound_lane& lane) const {
    if (waiting_message* stored = lane.own.oldest_matching(wanted)) return take(*stored);
    connection* found = read(source, lane);
    if (found == nullptr && lane.own.oldest_matching(wanted) == nullptr) error = source.in.ending();
    return found;
  }

  connection* from_any(core& engine, std::uint16_t channel) const {
    if (waiting_message* stored = engine.any_peer(channel).oldest_matching(wanted)) {
      return take(*stored);
    }
    for (frame_reader& reader : engine.readers) {
      if (connection* found = read(reader.home(), reader.home().in.lane(channel))) return found;
    }
    return nullptr;
  }
};

[[gnu::noinline]] connection* search(const handle& target, std::uint64_t tag, std::uint64_t mask,
                                     const buffer_list& space, found_message& got,
                                     std::error_code& error) {
  const attempt tried{{tag, mask}, space, got, error};
  connection* const bound = target.held->leased;
  return bound != nullptr ? tried.from(*bound, bound->in.lane(target.channel))
                          : tried.from_any(core::of(target), target.channel);
}

// The usual case under load: nothing is stored, and the message is the one that a reader is at.
// Returns its connection, or null.
connection* take_in_place(const handle& target, match wanted, const buffer_list& space,
                          std::uint64_t& tag, std::size_t& size) {
  connection* source = target.held->leased;
  if (source == nullptr) {
    frame_reader* first = core::of(target).readers.front();
    if (first == nullptr) return nullptr;
    source = &first->home();
  }
  inbound_lane& lane = source->in.lane(target.channel);
  const bool none_stored =
      target.held->leased != nullptr ? lane.own.messages.empty() : lane.shared.messages.empty();
  return none_stored && source->reader.take_in_place(lane, wanted, space, tag, size) ? source
                                                                                     : nullptr;
}

}  // namespace

[[gnu::flatten]] void receive_operation::begin() {
  if (of_claim) {
    waiting_message& waiting = *claimed.get();
    claimed.settle();
    waiting.unclaim();
    return give(waiting, *this);
  }

  core& engine = core::of(target);
  if (kind == mode::into_buffer || bytes.size > 0) {  // A typed receive has room for a small one.
    if (connection* found = take_in_place(target, wanted(), bytes, arrived_tag, size)) {
      if (target.held->leased == nullptr) source = found->lease();
      return engine.complete(*this);
    }
  }
  rank = engine.next_rank();
  posted_receives* queue = match_or_wait(*this);
  if (queue == nullptr) return;
  queue->push_back(*this);

  // Its message may be the one that a reader has stopped at.
  connection* from = target.held->leased;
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
    each->unclaim();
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
  claimed.unclaim();
  claimed.lane->home.in.discard(claimed);
}

[[gnu::flatten]] bool try_receive(const handle& target, std::uint64_t tag, std::uint64_t mask,
                                  const buffer_list& space, found_message& got,
                                  std::error_code& error) {
  core& engine = core::of(target);
  engine.enter();
  if (engine.abandoned()) {
    error = asio::error::operation_aborted;
    return false;
  }
  error = engine.success;
  connection* found = take_in_place(target, {tag, mask}, space, got.tag, got.size);
  if (found == nullptr) found = search(target, tag, mask, space, got, error);
  if (found == nullptr) return false;
  // A loop of these may not end the turn for a long time, and its sender must not wait for credit.
  if (found->writer.has_backlog()) found->writer.flush();
  if (target.held->leased == nullptr) got.source = found->lease();
  return true;
}

}  // namespace weft::detail
