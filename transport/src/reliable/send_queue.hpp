#pragma once

#include <chrono>
#include <cstdint>
#include <span>

#include <weft/memory/fragment.hpp>
#include <weft/transport/timer.hpp>

#include "congestion_window.hpp"
#include "links/packet.hpp"
#include "round_trip.hpp"

namespace weft::transport {

/// How long a receiver on a lossy link waits for a packet that its acknowledgement can ride on.
inline constexpr duration lossy_acknowledgement_delay = std::chrono::microseconds{30};

/// One peer's unacknowledged fragments, and the choice of which to transmit next.
///
///   push -> fresh -> in flight -> acknowledged
///                     ^     |
///                     |     v
///                      lost          by a gap, by the timer, or because the path broke
class send_queue {
 public:
  using fragment_list = memory::intrusive_list<memory::fragment>;

  /// On a lossless link nothing is lost but by `rewind`, and nothing is held back.
  send_queue(bool lossless, duration longest_backoff) noexcept
      : lossless_{lossless}, longest_backoff_{longest_backoff} {}

  /// Before the first packet: the link loses some after all.
  void expect_loss() noexcept { lossless_ = false; }
  /// Likewise: user fragments are bodies, and have numbers of their own.
  void number_bodies() noexcept { numbers_bodies_ = true; }
  void start_from(duration handshake, instant now) noexcept { timing_.start_from(handshake, now); }

  /// Numbers a packet. A remote write shares the number, and the fate, of the next packet.
  void push(memory::fragment& outgoing) noexcept;

  /// What to transmit now, lost fragments first. Null if nothing, or if the path is full.
  [[nodiscard]] memory::fragment* next() const noexcept;
  /// Whether `next()` should ask for a prompt acknowledgement.
  [[nodiscard]] bool wants_answer(const memory::fragment& outgoing) const noexcept;
  void on_transmitted(memory::fragment& outgoing, bool asked, instant now) noexcept;

  /// Marks the last packet urgent if it has yet to leave.
  [[nodiscard]] bool hurry_last() noexcept;

  /// Moves the fragments that the peer holds to `acknowledged`. False, with no change, if the peer
  /// claims a packet that was never sent.
  [[nodiscard]] bool acknowledge(std::uint32_t expected, std::span<const std::byte> ranges,
                                 instant now, fragment_list& acknowledged) noexcept;

  /// When to call `on_deadline`, or `instant::max()`.
  [[nodiscard]] instant deadline() const noexcept;
  void on_deadline(instant now) noexcept;

  /// The path broke: all that was in flight counts as lost.
  void rewind() noexcept;
  void take_all(fragment_list& into) noexcept;

  [[nodiscard]] std::uint64_t next_sequence() const noexcept { return next_sequence_; }
  /// The first packet that has never been transmitted.
  [[nodiscard]] std::uint64_t transmitted_end() const noexcept { return transmitted_end_; }
  /// The first packet that the peer is not known to hold.
  [[nodiscard]] std::uint64_t peer_expects() const noexcept { return peer_expects_; }
  [[nodiscard]] const round_trip& timing() const noexcept { return timing_; }

 private:
  [[nodiscard]] bool has_own_number(const memory::fragment& outgoing) const noexcept {
    return outgoing.kind != memory::fragment_class::user || numbers_bodies_;
  }
  void learn_from(const fragment_list& acknowledged, std::size_t was_in_flight,
                  instant now) noexcept;
  void find_losses(instant now) noexcept;
  void mark_lost(memory::fragment& missing) noexcept;

  bool lossless_;
  bool numbers_bodies_ = false;
  duration longest_backoff_;

  fragment_list fresh_;
  fragment_list in_flight_;  // In order of transmission.
  fragment_list lost_;
  std::size_t in_flight_count_ = 0;

  std::uint64_t next_sequence_ = first_sequence;
  std::uint64_t transmitted_end_ = first_sequence;
  std::uint64_t peer_expects_ = first_sequence;

  std::uint64_t next_transmission_ = 1;
  std::uint64_t newest_arrival_ = 0;  // The latest transmission known to have arrived.
  std::size_t unasked_ = 0;           // Transmissions since one asked for an answer.
  unsigned backoff_ = 0;
  bool probing_ = false;  // The next lost packet leaves even if the path seems full.
  round_trip timing_;
  congestion_window window_;
};

}  // namespace weft::transport
