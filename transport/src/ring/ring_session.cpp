#include "ring_session.hpp"

#include <array>
#include <utility>

namespace weft::transport::ring {
namespace {

// The two messages on the socket of an open session. Each shows that its sender lives.
constexpr std::array doorbell{std::byte{'!'}};
constexpr std::array asks_for_doorbell{std::byte{'?'}};

constexpr duration doorbell_retry = std::chrono::milliseconds{1};

}  // namespace

ring_session::ring_session(ring_group& group, std::unique_ptr<socket_watch::entry> socket,
                           segment mapped)
    : session{group.env}, group_{group}, socket_{std::move(socket)} {
  socket_->hand_over_to(*this);
  open(std::move(mapped));
}

void ring_session::open(segment mapped) {
  const segment& kept = memory_.emplace(std::move(mapped));
  out_.emplace(kept.outgoing(), kept.theirs());
  in_.emplace(kept.incoming(), kept.mine());
  ++group_.open_sessions;
  opened();
  keep_polled();
}

session_counters ring_session::counters() const noexcept {
  if (!memory_) return {};
  return {.packets_sent = sent(),
          .packets_received = in_->packets(),
          .queued_bytes = out_->queued_bytes()};
}

// The reader is watched before the second look, so that no release can fall between them unseen.
bool ring_session::has_room(std::size_t bytes) {
  if (out_->has_room(bytes)) return true;
  watch_reader();
  if (out_->has_room(bytes)) return true;
  if (out_->out_of_memory()) notify();
  return false;
}

bool ring_session::reserve(std::size_t packets) {
  return has_room(packets * footprint(ring_packet_bytes));
}

std::span<std::byte> ring_session::begin_packet(std::size_t bytes, priority /*kind*/) {
  if (!has_room(footprint(bytes))) return {};
  building_ = true;
  return {out_->next_packet(), footprint(bytes) - size_word_bytes};
}

std::span<std::byte> ring_session::begin_spare_packet() noexcept {
  const std::size_t bytes = out_->room_at_hand();
  building_ = bytes > 0;
  return {out_->next_packet(), bytes};
}

void ring_session::send_packet(std::size_t used_bytes, bool /*more_follow*/) {
  building_ = false;
  if (used_bytes == 0) return;
  out_->publish(used_bytes);
  ring_if_asked(signals::for_packets);
  keep_polled();  // A reply is likely.
}

void ring_session::solicit_acknowledgement() {
  watch_reader();
  // Whoever asks has looked before, and all may have been released since.
  if (seen_released_ == sent() && std::exchange(told_all_released_, sent()) != sent()) notify();
}

void ring_session::watch_reader() noexcept {
  seen_released_ = out_->released_packets();
  watching_reader_ = true;
  keep_polled();
}

void ring_session::keep_polled() noexcept {
  if (!linked() && current_phase() == phase::open) group_.polled.push_back(*this);
}

std::span<const std::byte> ring_session::next_packet() {
  if (!in_) return {};
  if (in_->release() && current_phase() == phase::open) ring_if_asked(signals::for_room);

  const std::uint64_t size = in_->position() < readable_to_ ? in_->peek() : 0;
  // Looking behind a packet waits for a cache line from the other core. After a quiet spell there
  // is hardly ever another.
  more_waiting_ = !std::exchange(was_quiet_, size == 0);
  if (size == 0) return {};
  if (size > ring_packet_bytes) {
    end(errc::protocol_violation);
    return {};
  }
  heard();
  keep_polled();
  return in_->take(size);
}

void ring_session::ring_if_asked(std::uint32_t cause) noexcept {
  done_this_turn_ |= cause;
  std::atomic<std::uint32_t>& waits = memory_->theirs().waits;
  if ((waits.load(std::memory_order_relaxed) & cause) == 0) return;
  waits.store(0, std::memory_order_relaxed);
  ring();
}

// The peer has stopped asking, so nothing else would wake it.
void ring_session::ring() noexcept {
  if ((*socket_)->send(doorbell)) env().timers.expire_within(ring_again_, doorbell_retry);
}

// Both sides use an exchange on the same word, between their own store and their look at the
// other's. Whichever comes second sees what the first had done, so no wake-up is lost. This side
// does it once a turn, when the reply has left, since the exchange waits for that store.
void ring_session::end_turn() {
  if (done_this_turn_ != 0) {
    memory_->theirs().waits.fetch_or(0, std::memory_order_acq_rel);
    ring_if_asked(done_this_turn_);
    done_this_turn_ = 0;
  }
  if (out_->out_of_memory()) return end(errc::shared_memory_exhausted);
  if (finishing_ && acknowledged() == sent()) end({});
}

bool ring_session::ask_for_doorbell() noexcept {
  memory_->mine().waits.exchange(signals::for_packets | (watching_reader_ ? signals::for_room : 0),
                                 std::memory_order_acq_rel);
  return !poll();
}

bool ring_session::consume_use() noexcept {
  const std::uint64_t packets = sent() + in_->packets();
  return std::exchange(packets_at_last_look_, packets) != packets;
}

void ring_session::finish() {
  finishing_ = true;
  solicit_acknowledgement();
}

void ring_session::on_readable() {
  std::array<std::byte, 1> space{};
  const auto heard_now = (*socket_)->receive(space);
  if (!heard_now) return;
  if (heard_now->message.empty()) return end(errc::peer_lost);
  heard();
  space == asks_for_doorbell ? ring() : keep_polled();
}

// If it fails, the next tick sends another.
void ring_session::probe() { static_cast<void>((*socket_)->send(asks_for_doorbell)); }

void ring_session::on_tick() {
  if (std::exchange(sent_at_tick_, sent()) == sent() && !building_) out_->shrink();
}

void ring_session::on_end() noexcept {
  unlink();
  ring_again_.cancel();
  socket_.reset();
  if (!in_) return;
  --group_.open_sessions;
  readable_to_ = in_->position() + ring_bytes;  // However long the peer goes on writing.
}

}  // namespace weft::transport::ring
