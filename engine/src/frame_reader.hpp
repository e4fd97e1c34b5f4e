#pragma once

#include <cstddef>
#include <span>
#include <system_error>

#include <weft/transport/timer.hpp>

#include "inbound.hpp"

namespace weft::detail {

/// Takes one connection's packets apart, and passes each frame to whom it concerns.
///
/// It stops at the first message that no receive wants, since a handler is often about to start
/// one. When the turn ends with nobody reading, it stores what is left. While it has input, it is
/// in its engine's list of readers.
///
/// A frame for which there is no memory has no effect, and stays in its packet to be tried again.
/// If that goes on for long the session is ended, but what has arrived still stays.
class frame_reader : public memory::list_hook<> {
 public:
  explicit frame_reader(connection& home) noexcept : home_{home} {}

  [[nodiscard]] connection& home() const noexcept { return home_; }
  [[nodiscard]] bool has_input() const noexcept { return linked(); }

  /// False if there is nothing to read.
  bool fill() { return !rest_.empty() || next_packet(); }

  [[nodiscard]] bool at_end_of_packet() const noexcept { return rest_.empty(); }
  /// Whether it has read enough, since this was last true, to let the next reader have a turn.
  [[nodiscard]] bool consume_turn() noexcept;

  /// Reads for no longer than the loop can spare.
  void read(unmatched policy);
  /// The session has ended. False if the rest has to wait for memory.
  [[nodiscard]] bool read_to_the_end();
  [[nodiscard]] bool waits_for_memory() const noexcept { return retry_.armed(); }
  [[nodiscard]] bool has_waited_long() const noexcept;
  /// Reads nothing more.
  void give_up() noexcept {
    given_up_ = true;
    rest_ = {};
    retry_.cancel();
  }

  /// True if the very next frame is a whole message for `lane` that matches, has at most
  /// `most_bytes` and that no waiting receive wants. No stored message may match.
  [[nodiscard]] bool find_in_place(inbound_lane& lane, match wanted, std::size_t most_bytes,
                                   std::uint64_t& tag, std::span<const std::byte>& bytes) const;
  /// Consumes that message. Its `bytes` stay where they are until the next reading.
  void take_in_place(inbound_lane& lane, std::span<const std::byte> bytes);
  /// Reads one frame, unless it is the start of a long message that a receive for `wanted` on
  /// `lane` could take with one copy. False if it read none.
  [[nodiscard]] bool read_one(const inbound_lane& lane, match wanted);

  /// A handler has read a message of this connection.
  void note_progress() noexcept { progressed_ = true; }
  void end_turn();

 private:
  bool next_packet();
  [[nodiscard]] bool at_message() const noexcept;
  [[nodiscard]] bool awaits_its_turn() const noexcept;
  bool read_frame(unmatched policy) noexcept;
  verdict dispatch(unmatched policy);
  void wait_for_memory() noexcept;
  void retry() noexcept;
  [[nodiscard]] std::size_t position() const noexcept { return bytes_read_ - rest_.size(); }
  verdict dispatch_control(frame_type type, std::span<const std::byte>& body, unmatched policy);

  connection& home_;
  std::span<const std::byte> rest_;
  transport::instant packet_time_;  // When the reading of this packet began.
  std::size_t bytes_read_ = 0;
  std::size_t turn_began_at_ = 0;  // Of those bytes.
  bool progressed_ = false;
  bool given_up_ = false;

  std::size_t stuck_at_ = SIZE_MAX;  // The position of the last frame that found no memory.
  transport::instant stuck_since_;
  transport::timer retry_ = transport::timer::calling<&frame_reader::retry>(this);
};

}  // namespace weft::detail
