#include "receive_queue.hpp"

#include <utility>

namespace weft::transport {

using memory::fragment;

receive_queue::~receive_queue() {
  close();
  while (!next().empty()) {
  }
}

receive_queue::outcome receive_queue::add(fragment& arrived, const packet& parsed, bool may_wait) {
  const std::uint64_t expected = seen_.expected();
  const std::uint64_t sequence = widen(parsed.header.sequence, expected);
  if (sequence != expected && seen_.contains(sequence)) return outcome::duplicate;
  if (sequence != expected && (!may_wait || sequence - expected >= reorder_span)) {
    return outcome::refused;
  }
  if (parsed.body.empty() || seen_.insert(sequence) != sequence_tracker::outcome::added) {
    return outcome::refused;
  }

  arrived.sequence = sequence;
  arrived.size = header_bytes + parsed.body.size();
  if (sequence == expected) {
    readable_.push_back(arrived);
    if (waiting_.empty()) return outcome::in_order;
    while (!waiting_.empty() && waiting_.front()->sequence < seen_.expected()) {
      readable_.push_back(*waiting_.pop_front());
      --set_aside_;
    }
    return outcome::out_of_order;
  }
  ++set_aside_;
  if (waiting_.empty() || waiting_.back()->sequence < sequence) {
    waiting_.push_back(arrived);
  } else {
    waiting_.insert_before_first(arrived,
                                 [&](const fragment& other) { return other.sequence > sequence; });
  }
  return outcome::out_of_order;
}

std::span<const std::byte> receive_queue::next() noexcept {
  if (reading_ != nullptr) {
    reading_->release();
    if (kept_at_close_ > 0) keep(kept_at_close_ - 1);
  }
  reading_ = readable_.pop_front();
  if (reading_ == nullptr) return {};
  ++next_to_read_;
  return reading_->bytes().subspan(header_bytes);
}

bool receive_queue::has_enough() const noexcept {
  constexpr std::size_t most_packets = 8;
  constexpr std::size_t short_bytes = 32 << 10;
  return unread() >= most_packets || (!readable_.empty() && readable_.back()->size > short_bytes);
}

void receive_queue::close() noexcept {
  for (fragment& each : waiting_) {
    each.release();
    --set_aside_;
  }
  keep(unread() + (reading_ != nullptr ? 1 : 0));
}

void receive_queue::keep(std::size_t packets) noexcept {
  set_aside_ += packets - std::exchange(kept_at_close_, packets);
}

}  // namespace weft::transport
