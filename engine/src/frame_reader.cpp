#include "frame_reader.hpp"

#include <new>
#include <utility>

#include <asio/error.hpp>

#include <weft/error.hpp>

#include "connection.hpp"
#include "core.hpp"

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

// Decodes a `Frame` off `body` and passes it to `handle`, which may return a verdict.
template <class Frame, class Handle>
verdict with(std::span<const std::byte>& body, Handle handle) {
  const auto frame = serial::take<Frame>(body);
  if (!frame) return verdict::violation;
  if constexpr (std::is_void_v<decltype(handle(*frame))>) {
    handle(*frame);
    return verdict::taken;
  } else {
    return handle(*frame);
  }
}

}  // namespace

[[gnu::noinline]] bool frame_reader::next_packet() {
  if (home_.has_session() && !given_up_) {
    home_.transfers_in.take_body(home_.session());
    rest_ = home_.session().next_packet();
  }
  core& engine = home_.engine();
  if (rest_.empty()) {
    engine.readers.leave(*this);
    return false;
  }
  bytes_read_ += rest_.size();
  packet_time_ = engine.now();
  engine.note_traffic();
  engine.readers.join(*this);
  home_.schedule();
  return true;
}

[[gnu::noinline, gnu::flatten]] void frame_reader::read(unmatched policy) {
  const std::size_t enough = bytes_read_ + most_bytes_per_read;
  for (int frames = 0; frames < most_frames_per_read; ++frames) {
    if (rest_.empty() && (bytes_read_ >= enough || !next_packet())) return;
    if (!read_frame(policy)) return;
  }
}

bool frame_reader::read_to_the_end() {
  while (fill() && read_frame(unmatched::store)) {
  }
  if (!rest_.empty()) return false;
  retry_.cancel();
  home_.engine().readers.leave(*this);
  return true;
}

bool frame_reader::consume_turn() noexcept {
  if (bytes_read_ - turn_began_at_ < bytes_per_reader_turn) return false;
  turn_began_at_ = bytes_read_;
  return true;
}

bool frame_reader::read_frame(unmatched policy) noexcept {
  const std::span<const std::byte> whole = rest_;
  verdict result = verdict::left;
  try {
    result = dispatch(policy);
  } catch (const std::bad_alloc&) {
    rest_ = whole;
    wait_for_memory();
  }
  if (result == verdict::taken) {
    progressed_ = true;
  } else if (result == verdict::left) {
    rest_ = whole;
  } else {
    give_up();
    home_.drop(errc::protocol_violation);
  }
  return result == verdict::taken;
}

verdict frame_reader::dispatch(unmatched policy) {
  const std::byte* const start = rest_.data();
  if (at_message()) {
    message_frame frame{};
    rest_ = {serial::decode(start + sizeof(frame_type), frame),
             rest_.size() - frame_bytes<message_frame>};
    return home_.in.on_message(frame, rest_, policy);
  }
  if (home_.in.assembling()) {
    home_.in.assemble(rest_);
    return verdict::taken;
  }
  rest_ = rest_.subspan(sizeof(frame_type));
  return dispatch_control(serial::load<frame_type>(start), rest_, policy);
}

[[gnu::noinline]] void frame_reader::wait_for_memory() noexcept {
  core& engine = home_.engine();
  if (std::exchange(stuck_at_, position()) != position()) stuck_since_ = engine.now();
  engine.shared.timers.expire_within(retry_, memory_retry);
  if (has_waited_long()) home_.drop(errc::out_of_memory);
}

// On a link whose peers share its buffers, the others wait too, and must not time out.
bool frame_reader::has_waited_long() const noexcept {
  const core& engine = home_.engine();
  return engine.now() - stuck_since_ >= engine.settings.peer_timeout / 4;
}

void frame_reader::retry() noexcept { home_.schedule(); }

[[gnu::noinline]] verdict frame_reader::dispatch_control(frame_type type,
                                                         std::span<const std::byte>& body,
                                                         unmatched policy) {
  inbound& in = home_.in;
  transfer_sender& out = home_.transfers_out;
  switch (type) {
    case frame_type::offer:
      return with<offer_frame>(body, [&](auto& it) { return in.on_offer(it, policy); });
    case frame_type::copy:
      return with<offer_frame>(body, [&](auto& it) { return in.on_copy(it, policy); });
    case frame_type::refuse:
      return with<refuse_frame>(body, [&](auto& it) { out.on_decline(it.id, asio::error::eof); });
    case frame_type::withdraw:
      return with<withdraw_frame>(body, [&](auto& it) { in.on_withdraw(it.id); });
    case frame_type::decline:
      return with<decline_frame>(body, [&](auto& it) { out.on_decline(it.id, {}); });
    case frame_type::target:
      return with<target_frame>(body, [&](auto& it) { return out.on_target(it); });
    case frame_type::accept:
      return with<accept_frame>(body, [&](auto& it) { out.on_accept(it.id); });
    case frame_type::data:
      return with<data_frame>(body, [&](auto& it) {
        if (it.size > body.size()) return verdict::violation;
        return home_.transfers_in.on_data(
            it.id, std::exchange(body, body.subspan(it.size)).first(it.size));
      });
    case frame_type::placed:
      return with<placed_frame>(body, [&](auto& it) {
        return home_.transfers_in.on_placed(it, home_.session(), body.empty());
      });
    case frame_type::credit:
      return with<credit_frame>(body, [&](auto& it) { return home_.out.on_credit(it); });
    case frame_type::want:
      return with<want_frame>(body, [&](auto& it) { return in.on_want(it); });
    case frame_type::spare:
      return with<spare_frame>(body, [&](auto& it) { return in.on_spare(it); });
    case frame_type::extents:
      return with<extents_frame>(body, [&](auto& it) { return home_.lent.on_extents(it, body); });
    case frame_type::request:
      return with<request_frame>(body, [&](auto& it) { return home_.lent.on_request(it); });
    case frame_type::outcome:
      return with<outcome_frame>(body, [&](auto& it) { return home_.borrowed.on_outcome(it); });
    case frame_type::closing:
      home_.on_closing();
      return verdict::taken;
    case frame_type::fin:
      return home_.on_fin();
    default:
      return verdict::violation;
  }
}

bool frame_reader::at_message() const noexcept {
  return rest_.size() >= frame_bytes<message_frame> && !home_.in.assembling() &&
         serial::load<frame_type>(rest_.data()) == frame_type::message;
}

bool frame_reader::find_in_place(inbound_lane& lane, match wanted, std::size_t most_bytes,
                                 std::uint64_t& tag, std::span<const std::byte>& bytes) const {
  if (!at_message()) return false;
  message_frame frame{};
  const std::byte* const payload = serial::decode(rest_.data() + sizeof(frame_type), frame);
  if (frame.channel != lane.channel || !wanted.accepts(frame.tag) || frame.size > most_bytes ||
      frame_bytes<message_frame> + frame.size > rest_.size() ||
      !lane.window.covers(cost_of(frame.size)) || !lane.void_offers.empty() ||
      lane.wanted_by_a_receive(frame.tag)) {
    return false;
  }
  tag = frame.tag;
  bytes = {payload, frame.size};
  return true;
}

void frame_reader::take_in_place(inbound_lane& lane, std::span<const std::byte> bytes) {
  const std::size_t length = frame_bytes<message_frame> + bytes.size();
  rest_ = rest_.subspan(length);
  if (length > 4 * memory::line_bytes) memory::prefetch_ahead<false>(rest_, length);
  progressed_ = true;
  lane.window.spend(cost_of(bytes.size()));
  home_.count_received(bytes.size());
  lane.top_up();
}

bool frame_reader::read_one(const inbound_lane& lane, match wanted) {
  if (at_message()) {
    message_frame frame{};
    serial::decode(rest_.data() + sizeof(frame_type), frame);
    const bool spans_packets = frame_bytes<message_frame> + frame.size > rest_.size();
    if (spans_packets && frame.channel == lane.channel && wanted.accepts(frame.tag)) return false;
  }
  return read_frame(unmatched::store);
}

bool frame_reader::awaits_its_turn() const noexcept {
  if (!at_message()) return false;
  message_frame frame{};
  serial::decode(rest_.data() + sizeof(frame_type), frame);
  return home_.engine().readers.in_demand(frame.channel, frame.tag);
}

void frame_reader::end_turn() {
  const bool reading = std::exchange(progressed_, false);
  if (!has_input() || waits_for_memory()) return;
  const core& engine = home_.engine();
  const bool in_line = awaits_its_turn();
  const auto turns = static_cast<int>(in_line ? engine.readers.size() : 1);
  if (!(reading || in_line) || engine.now() - packet_time_ > turns * longest_in_a_packet) {
    read(unmatched::store);
    progressed_ = false;
  }
  if (has_input() && !waits_for_memory()) home_.schedule();
}

}  // namespace weft::detail
