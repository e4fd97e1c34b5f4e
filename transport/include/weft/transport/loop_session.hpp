#pragma once

#include <array>
#include <memory>

#include <weft/error.hpp>
#include <weft/transport/session.hpp>

namespace weft::transport {

/// A session that receives what it sends. The protocol above is the same in both directions, so a
/// connection over it is its own peer.
class loop_session final : public session {
 public:
  explicit loop_session(environment& of_engine) : session{of_engine} { opened(); }
  ~loop_session() override { end(errc::closed); }

  [[nodiscard]] session_counters counters() const noexcept override;
  [[nodiscard]] std::size_t packet_bytes() const noexcept override { return slot_bytes; }
  [[nodiscard]] std::size_t burst_packets() const noexcept override { return slots / 2; }
  [[nodiscard]] std::size_t largest_reserve() const noexcept override { return slots / 2; }
  [[nodiscard]] bool reserve(std::size_t packets) override;
  [[nodiscard]] std::span<std::byte> begin_packet(std::size_t bytes, priority kind) override;
  void send_packet(std::size_t used_bytes, bool more_follow) override;
  [[nodiscard]] std::uint64_t sent() const noexcept override { return sent_; }
  [[nodiscard]] std::uint64_t departed() const noexcept override { return sent_; }
  [[nodiscard]] std::uint64_t acknowledged() const noexcept override { return released_; }
  void solicit_acknowledgement() override {}  // Every release is reported.
  [[nodiscard]] std::span<const std::byte> next_packet() override;
  void end_turn() override;
  void finish() override { finishing_ = true; }

 private:
  static constexpr std::size_t slots = 16;
  static constexpr std::size_t slot_bytes = 32 << 10;

  struct slot {
    std::size_t used_bytes;
    std::array<std::byte, slot_bytes> bytes;
  };

  void probe() override { heard(); }
  void on_end() noexcept override {}

  // Left uninitialised, so that a peer which is never used touches no page of it.
  std::unique_ptr<slot[]> ring_ = std::make_unique_for_overwrite<slot[]>(slots);
  std::uint64_t sent_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t released_ = 0;
  std::uint64_t released_by_last_turn_ = 0;
  bool finishing_ = false;
};

}  // namespace weft::transport
