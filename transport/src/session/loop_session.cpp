#include <utility>

#include <weft/transport/loop_session.hpp>

namespace weft::transport {

session_counters loop_session::counters() const noexcept {
  session_counters result{.packets_sent = sent_, .packets_received = taken_};
  for (std::uint64_t packet = released_; packet < sent_; ++packet) {
    result.queued_bytes += ring_[packet % slots].used_bytes;
  }
  return result;
}

bool loop_session::reserve(std::size_t packets) { return sent_ - released_ + packets <= slots; }

std::span<std::byte> loop_session::begin_packet(std::size_t /*bytes*/, priority /*kind*/) {
  if (!reserve(1)) return {};
  return ring_[sent_ % slots].bytes;
}

void loop_session::send_packet(std::size_t used_bytes, bool /*more_follow*/) {
  if (used_bytes == 0) return;
  ring_[sent_++ % slots].used_bytes = used_bytes;
  notify();
}

std::span<const std::byte> loop_session::next_packet() {
  if (std::exchange(released_, taken_) != taken_) notify();
  if (taken_ == sent_) return {};
  const slot& next = ring_[taken_++ % slots];
  return std::span{next.bytes}.first(next.used_bytes);
}

void loop_session::end_turn() {
  if (finishing_ && released_ == sent_) return end({});
  // Nothing polls this session, and what it reported during this turn came too late to be read.
  if (std::exchange(released_by_last_turn_, released_) != released_ || taken_ < sent_) notify();
}

}  // namespace weft::transport
