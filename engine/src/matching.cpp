#include "matching.hpp"

#include <new>

#include <asio/error.hpp>

#include <weft/error.hpp>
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
    box.in_use = true;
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
      if (std::span<const std::byte> bytes;
          source.reader.find_in_place(lane, wanted, space.size, got.tag, bytes)) {
        source.reader.take_in_place(lane, bytes);
        got.size = bytes.size();
        scatter(space, bytes);
        return &source;
      }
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
    mailbox<of_engine>& box = engine.any_peer(channel);
    box.in_use = true;
    if (waiting_message* stored = box.oldest_matching(wanted)) return take(*stored);
    for (frame_reader& reader : engine.readers.all()) {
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

// The reader that a receive looks at first. Null if it is for any peer, and none has input.
frame_reader* reader_for(const handle& target) noexcept {
  connection* bound = target.held->leased;
  return bound != nullptr ? &bound->reader : core::of(target).readers.first();
}

waiting_message* oldest_stored(const handle& target, match wanted) {
  connection* bound = target.held->leased;
  if (bound != nullptr) return bound->in.lane(target.channel).own.oldest_matching(wanted);
  mailbox<of_engine>& box = core::of(target).any_peer(target.channel);
  box.in_use = true;
  return box.oldest_matching(wanted);
}

// The usual case under load: nothing is stored, and the message is the one that a reader is at.
// Returns its connection, or null. `space_for` a size may throw, and then nothing is taken.
template <class Space>
connection* take_in_place(const handle& target, match wanted, std::size_t most_bytes,
                          std::uint64_t& tag, std::size_t& size, Space space_for) {
  connection* bound = target.held->leased;
  frame_reader* reader =
      bound != nullptr ? &bound->reader : core::of(target).readers.serve(target.channel, wanted);
  if (reader == nullptr || !reader->has_input()) return nullptr;
  inbound_lane& lane = reader->home().in.lane(target.channel);
  const bool none_stored =
      bound != nullptr ? lane.own.messages.empty() : lane.shared.messages.empty();
  std::span<const std::byte> bytes;
  if (!none_stored || !reader->fill() ||
      !reader->find_in_place(lane, wanted, most_bytes, tag, bytes)) {
    return nullptr;
  }
  const buffer_list& space = space_for(bytes.size());
  if (bound == nullptr) lane.shared.in_use = true;
  reader->take_in_place(lane, bytes);
  size = bytes.size();
  scatter(space, bytes);
  return &reader->home();
}

connection* copy_in_place(const handle& target, match wanted, const buffer_list& space,
                          found_message& got) {
  return take_in_place(target, wanted, space.size, got.tag, got.size,
                       [&](std::size_t /*fits*/) -> const buffer_list& { return space; });
}

bool take_in_place(receive_operation& receive) {
  core& engine = core::of(receive.target);
  if (receive.kind == receive_operation::mode::probe) {
    if (receive.target.held->leased == nullptr) {
      engine.readers.serve(receive.target.channel, receive.wanted());
    }
    return false;
  }
  const bool owning = receive.kind == receive_operation::mode::owning;
  const auto space_for = [&](std::size_t size) -> const buffer_list& {
    if (size > receive.bytes.size) receive.own(size);  // A typed one has some room.
    return receive.bytes;
  };
  connection* found =
      take_in_place(receive.target, receive.wanted(),
                    owning ? engine.settings.owned_message_limit_bytes : receive.bytes.size,
                    receive.arrived_tag, receive.size, space_for);
  if (found == nullptr) return false;
  if (receive.target.held->leased == nullptr) receive.source = found->lease();
  return true;
}

void read_claim(receive_operation& receive) {
  waiting_message& waiting = *receive.claimed.get();
  receive.claimed.settle();
  waiting.unclaim();
  give(waiting, receive);
}

// A probe needs its message stored in any case.
waiting_message* oldest_whole(const receive_operation& receive) {
  waiting_message* found = oldest_stored(receive.target, receive.wanted());
  frame_reader* reader = reader_for(receive.target);
  if (found == nullptr && receive.kind == receive_operation::mode::probe && reader != nullptr &&
      reader->has_input() && reader->fill() &&
      reader->read_one(reader->home().in.lane(receive.target.channel), receive.wanted())) {
    found = oldest_stored(receive.target, receive.wanted());
  }
  return found != nullptr && found->at_hand() ? found : nullptr;
}

}  // namespace

[[gnu::flatten]] void receive_operation::begin() {
  if (of_claim) return read_claim(*this);
  core& engine = core::of(target);
  if (take_in_place(*this)) return engine.complete(*this);
  rank = engine.next_rank();
  posted_receives* queue = match_or_wait(*this);
  if (queue == nullptr) return;
  queue->push_back(*this);

  // Its message may be the one that a reader has stopped at.
  frame_reader* reader = reader_for(target);
  if (reader != nullptr && reader->has_input()) reader->read(unmatched::leave);
}

[[gnu::flatten]] bool receive_operation::attempt() {
  if (of_claim) {
    read_claim(*this);
  } else if (take_in_place(*this)) {
    return true;
  } else if (waiting_message* whole = oldest_whole(*this)) {
    whole->lane->remove(*whole);
    give(*whole, *this);
  }
  memory::unlink<void>(*this);
  return done;
}

[[gnu::flatten]] bool seems_at_hand(const handle& target, std::uint64_t tag, std::uint64_t mask) {
  if (!core::of(target).runs_one_handler()) return false;
  const frame_reader* reader = reader_for(target);
  return (reader != nullptr && reader->has_input()) ||
         oldest_stored(target, {tag, mask}) != nullptr;
}

void receive_operation::own(std::size_t count) {
  context& home = *target.held->home;
  void* block = home.blocks.take(count);
  owned = {{block, {&home, count}}, {static_cast<std::byte*>(block), count}};
  bytes = list_of(owned.bytes);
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
void put_back(memory::intrusive_list<mail, mail>& claimed) {
  const auto message_of = [](mail& asked) -> auto& { return static_cast<waiting_message&>(asked); };
  claimed.sort(
      [&](mail& one, mail& other) { return message_of(one).rank < message_of(other).rank; });
  memory::intrusive_list<mail, mail> youngest_first;
  while (mail* oldest = claimed.pop_front()) {
    waiting_message& each = message_of(*oldest);
    inbound& in = each.lane->home.in;
    each.unclaim();
    if (each.state == waiting_message::form::withdrawn) {
      in.discard(each);
    } else if (!in.match(each)) {
      youngest_first.push_front(each);
    }
  }
  while (mail* unmatched = youngest_first.pop_front()) {
    message_of(*unmatched).lane->put_back(message_of(*unmatched));
  }
}

void discard(waiting_message& claimed) {
  claimed.unclaim();
  claimed.lane->home.in.discard(claimed);
}

[[gnu::flatten]] bool receive_in_place(const handle& target, std::uint64_t tag, std::uint64_t mask,
                                       const buffer_list& space, found_message& got) {
  connection* found = copy_in_place(target, {tag, mask}, space, got);
  if (found != nullptr && target.held->leased == nullptr) got.source = found->lease();
  return found != nullptr;
}

[[gnu::flatten]] bool try_receive(const handle& target, std::uint64_t tag, std::uint64_t mask,
                                  const buffer_list& space, found_message& got,
                                  std::error_code& error) try {
  core& engine = core::of(target);
  if (engine.inherited()) {
    error = errc::other_process;
    return false;
  }
  engine.enter();
  if (engine.abandoned()) {
    error = asio::error::operation_aborted;
    return false;
  }
  error = engine.success;
  connection* found = copy_in_place(target, {tag, mask}, space, got);
  if (found == nullptr) found = search(target, tag, mask, space, got, error);
  if (found == nullptr) return false;
  // A loop of these may not end the turn for a long time, and its sender must not wait for credit.
  if (found->writer.has_backlog()) found->writer.flush();
  if (target.held->leased == nullptr) got.source = found->lease();
  return true;
} catch (const std::bad_alloc&) {
  return false;  // Nothing was taken.
}

}  // namespace weft::detail
