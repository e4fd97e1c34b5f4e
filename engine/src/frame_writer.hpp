#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <weft/transport/session.hpp>

#include "frames.hpp"

namespace weft::detail {

/// Packs one connection's frames into packets, in the order written.
///
/// The first message of a turn leaves at once. Those that follow share a packet, which leaves when
/// it is full or the turn ends. Control frames are never refused: they ride on the next packet, or
/// leave in one of their own when the turn ends.
class frame_writer {
 public:
  using priority = transport::session::priority;

  /// `owner` is told whenever there is something for `end_turn` to do.
  frame_writer(transport::session& carrier, transport::session_observer& owner) noexcept
      : session_{&carrier}, owner_{owner} {}

  /// At least `bytes` of room, up to `packet_bytes()`, or none. `advance` says how much was used.
  [[nodiscard]] std::span<std::byte> room(std::size_t bytes, priority kind = priority::data) {
    return room_.size() >= bytes ? room_ : open_packet(bytes, kind);
  }
  void advance(std::size_t bytes) noexcept { room_ = room_.subspan(bytes); }

  /// If true, the next `packets` packets are whole, and granted.
  [[nodiscard]] bool reserve(std::size_t packets) { return flush() && session_->reserve(packets); }

  /// Follows each message and offer.
  void end_message() {
    if (sharing_) return;
    sharing_ = true;
    send_packet();
  }
  /// From now until the turn ends, even a first message waits for others.
  void share() noexcept { sharing_ = true; }

  template <class Frame>
  void control(const Frame& frame) {
    if (session_ == nullptr) return;
    if (room_.size() >= frame_bytes<Frame>) {
      encode_frame(room_.data(), frame);
      return advance(frame_bytes<Frame>);
    }
    encode_frame(extend_backlog(frame_bytes<Frame>), frame);
  }

  /// Sends all that has been written. False if some control frames found no packet.
  bool flush();
  void end_turn() {
    flush();
    sharing_ = false;
  }

  /// The session has ended, and taken back the open packet.
  void detach() noexcept;

  [[nodiscard]] std::size_t packet_bytes() const noexcept { return session_->packet_bytes(); }
  [[nodiscard]] bool fits_a_packet(std::size_t bytes) const noexcept {
    return bytes <= room_.size() || bytes <= packet_bytes();
  }
  /// The open packet counts. What was last written arrives when the peer holds this many.
  [[nodiscard]] std::uint64_t packets() const noexcept { return packets_; }
  [[nodiscard]] bool has_backlog() const noexcept { return backlog_frames_ > 0; }
  [[nodiscard]] std::size_t backlog_bytes() const noexcept {
    return backlog_.size() - backlog_sent_ - backlog_frames_;
  }

 private:
  std::span<std::byte> open_packet(std::size_t bytes, priority kind);
  bool begin_packet(std::size_t bytes, priority kind);
  void send_packet();
  std::byte* extend_backlog(std::size_t bytes);

  transport::session* session_;
  transport::session_observer& owner_;
  std::byte* packet_ = nullptr;
  std::span<std::byte> room_;  // Empty while there is a backlog, so that nothing overtakes it.
  std::uint64_t packets_ = 0;
  bool sharing_ = false;

  std::vector<std::byte> backlog_;  // Control frames, each behind a byte that gives its length.
  std::size_t backlog_sent_ = 0;
  std::size_t backlog_frames_ = 0;
};

}  // namespace weft::detail
