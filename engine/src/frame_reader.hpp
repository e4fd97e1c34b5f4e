#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <system_error>

#include <weft/transport/timer.hpp>

#include "inbound.hpp"

namespace weft::detail {

/// A message that `try_receive` has found.
struct found_message {
  connection* source;
  std::uint64_t tag;
  std::size_t size;
};

/// Reads a stored message into `space`. Nothing if its bytes are still with the sender.
[[nodiscard]] std::optional<found_message> take_stored(waiting_message& stored,
                                                       const buffer_list& space,
                                                       std::error_code& error);

/// Takes one connection's packets apart, and passes each frame to whom it concerns.
///
/// It stops at the first message that no receive wants, since a handler is often about to start
/// one. When the turn ends with nobody reading, it stores what is left. While it has input, it is
/// in its engine's list of readers.
class frame_reader : public memory::list_hook<> {
 public:
  explicit frame_reader(connection& home) noexcept : home_{home} {}

  [[nodiscard]] connection& home() const noexcept { return home_; }
  [[nodiscard]] bool has_input() const noexcept { return linked(); }

  /// Reads for no longer than the loop can spare.
  void read(unmatched policy);
  /// The session has ended.
  void read_to_the_end();
  /// Reads nothing more.
  void give_up() noexcept {
    given_up_ = true;
    rest_ = {};
  }

  /// Takes the next message on `lane` that matches, straight from its packet. No stored one
  /// matches.
  [[nodiscard]] std::optional<found_message> try_receive(inbound_lane& lane, match wanted,
                                                         const buffer_list& space,
                                                         std::error_code& error);

  /// A handler has read a message of this connection.
  void note_progress() noexcept { progressed_ = true; }
  void end_turn();

 private:
  bool fill() { return !rest_.empty() || next_packet(); }
  bool next_packet();
  bool read_frame(unmatched policy);
  verdict dispatch(frame_type type, std::span<const std::byte>& body, unmatched policy);

  connection& home_;
  std::span<const std::byte> rest_;
  transport::instant packet_time_;  // When the reading of this packet began.
  std::size_t bytes_read_ = 0;
  bool progressed_ = false;
  bool given_up_ = false;
};

}  // namespace weft::detail
