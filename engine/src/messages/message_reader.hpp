#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "message_receiver.hpp"

namespace weft::detail {

class reader_rotation;

/// Takes every frame that is not a message.
class frame_handler {
 public:
  /// `body` is the packet after the type. It may throw `std::bad_alloc` before it has any effect.
  [[nodiscard]] virtual verdict on_frame(frame_type type, std::span<const std::byte>& body,
                                         unmatched policy) = 0;

 protected:
  ~frame_handler() = default;
};

/// Decides how far one connection's packets are read, and passes each frame to whom it concerns.
///
/// It stops at the first message that no receive wants, since a handler is often about to start
/// one. When the turn ends with nobody reading, it stores what is left. While it has input, it is
/// in its engine's rotation.
///
/// A frame for which there is no memory has no effect, and stays in its packet to be tried again.
/// If that goes on for long the session is ended, but what has arrived still stays.
class message_reader : public memory::list_hook<> {
 public:
  message_reader(runtime& engine, reader_rotation& rotation, frame_writer& writer,
                 message_receiver& messages, frame_handler& others) noexcept
      : receiver{messages},
        engine_{engine},
        rotation_{rotation},
        writer_{writer},
        others_{others},
        input_{writer.carrier()} {}

  [[nodiscard]] bool has_input() const noexcept { return linked(); }
  /// False if there is nothing to read.
  bool fill() { return !input_.rest.empty() || next_packet(); }
  /// What is left of the current packet.
  [[nodiscard]] std::span<const std::byte>& rest() noexcept { return input_.rest; }
  [[nodiscard]] std::size_t position() const noexcept { return input_.position(); }
  /// Whether it has read enough, since this was last true, to let the next reader have a turn.
  [[nodiscard]] bool consume_turn() noexcept;

  /// Reads for no longer than the loop can spare.
  void read(unmatched policy);
  /// Reads one frame, unless it is the start of a long message that a receive for `wanted` on
  /// `channel` could take with one copy. False if it read none.
  [[nodiscard]] bool read_one(std::uint16_t channel, match wanted);
  /// The session has ended. False if the rest has to wait for memory.
  [[nodiscard]] bool read_to_the_end();
  [[nodiscard]] bool waits_for_memory() const noexcept { return retry_.armed(); }
  [[nodiscard]] bool has_waited_long() const noexcept;
  /// Reads nothing more.
  void give_up() noexcept {
    input_.detach();
    retry_.cancel();
  }

  void end_turn();

  message_receiver& receiver;

 private:
  bool next_packet();
  [[nodiscard]] std::optional<message_frame> next_message() const noexcept {
    return receiver.assembling() ? std::nullopt : message_at(input_.rest);
  }
  bool read_frame(unmatched policy) noexcept;
  verdict dispatch(unmatched policy);
  void wait_for_memory() noexcept;
  void retry() noexcept { writer_.schedule(); }

  runtime& engine_;
  reader_rotation& rotation_;
  frame_writer& writer_;
  frame_handler& others_;
  frame_reader input_;
  transport::instant packet_time_;  // When the reading of this packet began.
  std::size_t turn_began_at_ = 0;   // A position.
  std::uint64_t progress_at_last_turn_ = 0;

  std::size_t stuck_at_ = SIZE_MAX;  // The position of the last frame that found no memory.
  transport::instant stuck_since_;
  transport::timer retry_ = transport::timer::calling<&message_reader::retry>(this);
};

}  // namespace weft::detail
