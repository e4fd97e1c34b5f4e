#pragma once

#include <memory>
#include <optional>

#include <weft/error.hpp>
#include <weft/memory/intrusive_list.hpp>
#include <weft/transport/session.hpp>

#include "local_socket.hpp"
#include "ring.hpp"

namespace weft::transport::ring {

class ring_session;

/// What the sessions of one engine share.
struct ring_group {
  ring_group(environment& of_engine, descriptor_set& wakers) : env{of_engine}, sockets{wakers} {}

  environment& env;
  socket_watch sockets;
  /// The rings that are polled. The others have asked for the doorbell, so they cost nothing.
  memory::intrusive_list<ring_session> polled;
  std::size_t open_sessions = 0;
};

/// A session over a segment. The socket that the segment came by stays, as a doorbell for a side
/// that is not polling, and because the kernel closes it when the peer dies.
class ring_session : public session, public memory::list_hook<>, protected socket_watch::owner {
 public:
  /// Opens at once, with a handshake done elsewhere.
  ring_session(ring_group& group, std::unique_ptr<socket_watch::entry> socket, segment mapped);
  ~ring_session() override { end(errc::closed); }

  [[nodiscard]] session_counters counters() const noexcept final;
  [[nodiscard]] std::size_t packet_bytes() const noexcept final { return ring_packet_bytes; }
  [[nodiscard]] std::size_t burst_packets() const noexcept final { return 16; }
  /// A packet costs little, and with more the two sides would work in turns instead of together.
  [[nodiscard]] unsigned sends_per_packet() const noexcept final { return 16; }
  [[nodiscard]] std::size_t largest_reserve() const noexcept final { return 8; }
  [[nodiscard]] bool reserve(std::size_t packets) final;
  [[nodiscard]] std::span<std::byte> begin_packet(std::size_t bytes, priority kind) final;
  [[nodiscard]] std::span<std::byte> begin_spare_packet() noexcept final;
  void send_packet(std::size_t used_bytes, bool more_follow) final;
  [[nodiscard]] std::uint64_t sent() const noexcept final { return out_ ? out_->packets() : 0; }
  [[nodiscard]] std::uint64_t departed() const noexcept final { return sent(); }
  [[nodiscard]] std::uint64_t acknowledged() const noexcept final {
    return out_ ? out_->released_packets() : 0;
  }
  void solicit_acknowledgement() final;
  [[nodiscard]] std::span<const std::byte> next_packet() final;
  void end_turn() final;
  void finish() final;

  /// Tells the observer if the peer has done anything that it waits for, and returns that.
  bool poll() noexcept {
    const bool arrived = in_->peek() != 0;
    const bool released = watching_reader_ && out_->released_packets() != seen_released_;
    was_quiet_ |= !arrived;
    if (!arrived && !released) return false;
    if (released) watching_reader_ = false;
    notify();
    return true;
  }

  /// Has the peer ring when it next does such a thing. False if it has done one already.
  [[nodiscard]] bool ask_for_doorbell() noexcept;
  /// Whether any packet has gone either way since the last call.
  [[nodiscard]] bool consume_use() noexcept;

 protected:
  explicit ring_session(ring_group& group) noexcept : session{group.env}, group_{group} {}

  void open(segment mapped);
  void on_readable() override;
  void on_end() noexcept override;

  ring_group& group_;
  std::unique_ptr<socket_watch::entry> socket_;

 private:
  void probe() final;
  void on_tick() final;
  [[nodiscard]] bool awaits_peer() const noexcept final {
    return session::awaits_peer() || out_->queued_bytes() > 0;
  }

  bool has_room(std::size_t bytes);
  void watch_reader() noexcept;
  void keep_polled() noexcept;
  void ring_if_asked(std::uint32_t cause) noexcept;
  void ring() noexcept;

  std::optional<segment> memory_;
  std::optional<writer> out_;
  std::optional<reader> in_;

  std::uint32_t done_this_turn_ = 0;  // What the peer may be waiting for.
  std::uint64_t seen_released_ = 0;
  std::uint64_t told_all_released_ = 0;
  std::uint64_t packets_at_last_look_ = 0;
  std::uint64_t sent_at_tick_ = 0;
  std::uint64_t readable_to_ = UINT64_MAX;
  bool building_ = false;
  bool watching_reader_ = false;
  bool was_quiet_ = false;
  bool finishing_ = false;
  timer ring_again_ = timer::calling<&ring_session::ring>(this);
};

}  // namespace weft::transport::ring
