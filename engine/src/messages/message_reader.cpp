#include "message_reader.hpp"

#include <new>
#include <utility>

#include "reader_rotation.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t most_bytes_per_read = 256 << 10;
constexpr int most_frames_per_read = 512;
// A whole ring. Shorter turns would wake each sender for less.
constexpr std::size_t bytes_per_reader_turn = 512 << 10;
// A slow receiver holds up the frames behind its messages for no longer than this per packet, or
// as many times this as there are readers that take turns.
constexpr transport::duration longest_in_a_packet = std::chrono::microseconds{500};
constexpr transport::duration memory_retry = std::chrono::milliseconds{1};

}  // namespace

bool message_reader::next_packet() {
  if (!input_.next_packet()) {
    rotation_.leave(*this);
    return false;
  }
  packet_time_ = engine_.now();
  engine_.traffic = true;
  rotation_.join(*this);
  writer_.schedule();
  return true;
}

// A lone message, perhaps behind its credit, goes straight to its handler. Giving up its packet and
// looking for another can wait for the reply.
[[gnu::noinline, gnu::flatten]] void message_reader::read(unmatched policy) {
  const std::size_t enough = position() + most_bytes_per_read;
  for (int frames = 1; frames <= most_frames_per_read && fill() && read_frame(policy); ++frames) {
    if (!input_.rest.empty()) continue;
    if (position() >= enough || (frames <= 2 && !engine_.ready.empty() && !input_.more_waiting()))
      return;
  }
}

bool message_reader::read_one(std::uint16_t channel, match wanted) {
  const auto next = next_message();
  const bool spans_packets = next && frame_bytes<message_frame> + next->size > input_.rest.size();
  if (spans_packets && next->channel == channel && wanted.accepts(next->tag)) return false;
  return read_frame(unmatched::store);
}

bool message_reader::read_to_the_end() {
  while (fill() && read_frame(unmatched::store)) {
  }
  if (!input_.rest.empty()) return false;
  give_up();
  rotation_.leave(*this);
  return true;
}

bool message_reader::consume_turn() noexcept {
  if (position() - turn_began_at_ < bytes_per_reader_turn) return false;
  turn_began_at_ = position();
  return true;
}

bool message_reader::read_frame(unmatched policy) noexcept {
  const std::span<const std::byte> whole = input_.rest;
  verdict result = verdict::left;
  try {
    result = dispatch(policy);
  } catch (const std::bad_alloc&) {
    input_.rest = whole;
    wait_for_memory();
  }
  if (result == verdict::left) input_.rest = whole;
  if (result == verdict::violation) {
    give_up();
    writer_.end_session(errc::protocol_violation);
  }
  return result == verdict::taken;
}

verdict message_reader::dispatch(unmatched policy) {
  std::span<const std::byte>& body = input_.rest;
  if (const auto next = next_message()) return receiver.on_message(*next, body, policy);
  if (receiver.assembling()) {
    receiver.assemble(body);
    return verdict::taken;
  }
  const auto type = serial::load<frame_type>(body.data());
  body = body.subspan(sizeof type);
  return others_.on_frame(type, body, policy);
}

[[gnu::noinline]] void message_reader::wait_for_memory() noexcept {
  if (std::exchange(stuck_at_, position()) != position()) stuck_since_ = engine_.now();
  engine_.env.timers.expire_within(retry_, memory_retry);
  if (has_waited_long()) writer_.end_session(errc::out_of_memory);
}

// On a link whose peers share its buffers, the others wait too, and must not time out.
bool message_reader::has_waited_long() const noexcept {
  return engine_.now() - stuck_since_ >= engine_.settings.peer_timeout / 4;
}

void message_reader::end_turn() {
  const auto progress = [this] { return position() + receiver.messages_given(); };
  if (has_input() && !waits_for_memory()) {
    const auto next = next_message();
    const bool awaits_turn = next && rotation_.in_demand(next->channel, next->tag);
    const auto turns = static_cast<int>(awaits_turn ? rotation_.size() : 1);
    const bool being_read = awaits_turn || progress() != progress_at_last_turn_;
    if (!being_read || engine_.now() - packet_time_ > turns * longest_in_a_packet)
      read(unmatched::store);
    if (has_input() && !waits_for_memory()) writer_.schedule();
  }
  progress_at_last_turn_ = progress();
}

}  // namespace weft::detail
