#include "frame_writer.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail {
namespace {

// Fits the smallest packet of any link.
constexpr std::size_t control_packet_bytes = 256;

}  // namespace

[[gnu::noinline]] std::span<std::byte> frame_writer::open_packet(std::size_t bytes, priority kind) {
  send_packet(true);
  const std::size_t whole = packet_bytes();
  const std::size_t most = kind == priority::control ? control_packet_bytes : whole;
  if (backlog_bytes() + bytes > most && !flush()) return {};
  const bool others_follow = sharing_ && kind == priority::data;
  return begin_packet(others_follow ? whole : backlog_bytes() + bytes, kind)
             ? room_
             : std::span<std::byte>{};
}

bool frame_writer::reserve(std::size_t bytes) {
  if (out_of_memory_) return false;
  if (!has_room_to_use_up() && !flush()) return false;
  return session_->reserve((bytes - room_.size() + packet_bytes() - 1) / packet_bytes());
}

// As much of the backlog as fits goes in first.
bool frame_writer::begin_packet(std::size_t bytes, priority kind) {
  if (out_of_memory_) return false;
  const std::span<std::byte> opened = session_->begin_packet(bytes, kind);
  if (opened.empty()) return false;
  packet_ = (room_ = opened).data();
  begun_by_a_piece_ = false;
  owner_.schedule();

  for (; backlog_frames_ > 0; --backlog_frames_) {
    const auto length = std::to_integer<std::size_t>(backlog_[backlog_sent_]);
    if (length > room_.size()) break;
    std::copy_n(&backlog_[backlog_sent_ + 1], length, room_.data());
    advance(length);
    backlog_sent_ += 1 + length;
  }
  if (2 * backlog_sent_ > backlog_.size()) {
    const auto sent = static_cast<std::ptrdiff_t>(std::exchange(backlog_sent_, 0));
    backlog_.erase(backlog_.begin(), backlog_.begin() + sent);
  }
  return true;
}

void frame_writer::end_turn() {
  sharing_ = false;
  if (!flush() || out_of_memory_ || detached()) return;
  const std::span<std::byte> spare = session_->begin_spare_packet();
  if (!spare.empty()) packet_ = (room_ = spare).data();
}

[[gnu::noinline]] bool frame_writer::flush_backlog() {
  while (backlog_frames_ > 0) {
    const std::size_t bytes = std::min(backlog_bytes(), packet_bytes());
    const bool begun = (bytes > control_packet_bytes && begin_packet(bytes, priority::data)) ||
                       begin_packet(std::min(bytes, control_packet_bytes), priority::control);
    if (!begun) return false;
    send_packet(false);
  }
  return true;
}

// A frame that will never be sent is written to the backlog's start, which always has room for one.
std::byte* frame_writer::extend_backlog(std::size_t bytes) noexcept {
  if (session_ != nullptr && !out_of_memory_) {
    send_packet(true);
    const std::size_t at = backlog_.size();
    out_of_memory_ = static_cast<bool>(memory::attempt([&] { backlog_.resize(at + 1 + bytes); }));
    if (!out_of_memory_) {
      backlog_[at] = static_cast<std::byte>(bytes);
      ++backlog_frames_;
      return &backlog_[at + 1];
    }
  }
  backlog_sent_ = backlog_frames_ = 0;
  backlog_.resize(bytes);
  return backlog_.data();
}

void frame_writer::detach() noexcept {
  session_ = nullptr;
  packets_ = packets();
  packet_ = nullptr;
  room_ = {};
  backlog_sent_ = backlog_frames_ = 0;
  backlog_.resize(longest_control_bytes);
  backlog_.shrink_to_fit();
}

}  // namespace weft::detail
