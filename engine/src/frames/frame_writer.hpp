#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <weft/memory/prefetch.hpp>
#include <weft/transport/session.hpp>

#include "frames.hpp"

namespace weft::detail {

/// Packs one connection's frames into packets, in the order written.
///
/// The first message of a turn leaves at once. Those that follow share a packet, which leaves when
/// it is full or the turn ends. Control frames are never refused: they ride on the next packet, or
/// leave in one of their own when the turn ends. If there is no memory to keep one in until then,
/// nothing more is sent, and the owner has to end the session.
class frame_writer {
 public:
  using priority = transport::session::priority;

  /// `owner` is scheduled whenever there is something for `end_turn` to do.
  frame_writer(transport::session& carrier, transport::wakeup& owner)
      : session_{&carrier}, owner_{owner} {
    backlog_.reserve(longest_control_bytes);
  }

  /// At least `bytes` of room, up to `packet_bytes()`, or none. `advance` says how much was used.
  [[nodiscard]] std::span<std::byte> room(std::size_t bytes, priority kind = priority::data) {
    return room_.size() >= bytes ? room_ : open_packet(bytes, kind);
  }
  /// What is left of the open packet, if there is one.
  [[nodiscard]] std::span<std::byte> room_at_hand() const noexcept { return room_; }
  void advance(std::size_t bytes) noexcept { room_ = room_.subspan(bytes); }

  /// Another frame like the last is likely. On a ring, its room is in the reader's cache.
  void expect_another(std::size_t bytes) const noexcept {
    memory::prefetch_ahead<true>(room_, bytes);
  }

  /// Whether a frame of this length is to run on from one packet into the next.
  [[nodiscard]] bool should_split(std::size_t bytes) const noexcept {
    return bytes > room_.size() && (has_room_to_use_up() || bytes > packet_bytes());
  }
  /// If true, calls of `reserved_room` give room for that many bytes in all.
  [[nodiscard]] bool reserve(std::size_t bytes);
  /// Room for the next of the `bytes` that are left, to be filled before any more is asked for.
  [[nodiscard]] std::span<std::byte> reserved_room(std::size_t bytes) {
    if (!room_.empty()) return room_;
    const auto opened = open_packet(std::min(bytes, packet_bytes()), priority::data);
    begun_by_a_piece_ = true;
    return opened;
  }

  /// Follows each message, offer and request.
  void end_message() {
    if (!share() || ++sends_ == most_sends_) flush();
  }
  /// From now until the turn ends, even a first message waits for others. Returns whether that
  /// was so already.
  bool share() noexcept {
    if (sharing_) return true;
    sharing_ = true;
    owner_.schedule();
    return false;
  }

  /// Returns where the `trailing` bytes go, which the caller writes at once. With the frame, they
  /// are fewer than 256.
  template <class Frame>
  std::byte* control(const Frame& frame, std::size_t trailing = 0) {
    const std::size_t length = frame_bytes<Frame> + trailing;
    owner_.schedule();
    if (room_.size() < length) return encode_frame(extend_backlog(length), frame);
    return encode_frame(std::exchange(room_, room_.subspan(length)).data(), frame);
  }

  /// The session has been given a body to follow the open packet, which therefore ends here.
  void end_with_body() {
    send_packet(false);
    ++packets_;
  }

  /// Has the peer acknowledge without delay what has been written, if it is in a packet by now or
  /// one can be had.
  void hurry() {
    if (!has_backlog() || !room(1, priority::control).empty()) session_->solicit_acknowledgement();
  }

  /// Sends all that has been written. False if some control frames found no packet.
  bool flush() {
    send_packet(false);
    return !has_backlog() || flush_backlog();
  }
  /// Where the session allows, the next turn's first message then finds its packet open.
  void end_turn();

  /// The session has ended, and taken back the open packet.
  void detach() noexcept;
  [[nodiscard]] bool out_of_memory() const noexcept { return out_of_memory_; }
  [[nodiscard]] bool detached() const noexcept { return session_ == nullptr; }
  /// Until it is `detached`.
  [[nodiscard]] transport::session& carrier() const noexcept { return *session_; }
  void end_session(std::error_code why) const noexcept {
    if (!detached()) session_->end(why);
  }
  /// Asks for a turn of the connection.
  void schedule() const noexcept { owner_.schedule(); }

  [[nodiscard]] std::size_t packet_bytes() const noexcept { return session_->packet_bytes(); }
  /// The open packet counts. What was last written arrives when the peer holds this many.
  [[nodiscard]] std::uint64_t packets() const noexcept {
    return packets_ + (room_.data() != packet_ ? 1 : 0);
  }
  [[nodiscard]] bool has_backlog() const noexcept { return backlog_frames_ > 0; }
  [[nodiscard]] std::size_t backlog_bytes() const noexcept {
    return has_backlog() ? backlog_.size() - backlog_sent_ - backlog_frames_ : 0;
  }

 private:
  static constexpr std::size_t longest_control_bytes = 256;

  // Where packets are small, their number is the cost, so each is filled to the brim. Packets
  // of whole messages may keep a small gap, as they come out alike. Behind a piece they would not,
  // and a link can send at once only those of one size.
  [[nodiscard]] bool has_room_to_use_up() const noexcept {
    const std::size_t least = begun_by_a_piece_ ? frame_bytes<message_frame> + 1 : 128;
    return room_.size() >= least && packet_bytes() < 2048;
  }
  std::span<std::byte> open_packet(std::size_t bytes, priority kind);
  bool begin_packet(std::size_t bytes, priority kind);
  void send_packet(bool more_follow) {
    if (packet_ == nullptr) return;
    const auto used = static_cast<std::size_t>(room_.data() - std::exchange(packet_, nullptr));
    room_ = {};
    packets_ += used > 0 ? 1 : 0;
    sends_ = 0;
    session_->send_packet(used, more_follow);
  }
  bool flush_backlog();
  std::byte* extend_backlog(std::size_t bytes) noexcept;

  transport::session* session_;
  transport::wakeup& owner_;
  std::byte* packet_ = nullptr;
  std::span<std::byte> room_;  // Empty while there is a backlog, so that nothing overtakes it.
  std::uint64_t packets_ = 0;
  const unsigned most_sends_ = session_->sends_per_packet();
  unsigned sends_ = 0;  // In the open packet.
  bool sharing_ = false;
  bool begun_by_a_piece_ = false;
  bool out_of_memory_ = false;

  std::vector<std::byte> backlog_;  // Control frames, each behind a byte that gives its length.
  std::size_t backlog_sent_ = 0;
  std::size_t backlog_frames_ = 0;
};

}  // namespace weft::detail
