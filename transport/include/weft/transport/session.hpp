#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <system_error>

#include <weft/memory/registration.hpp>
#include <weft/transport/direct_way.hpp>
#include <weft/transport/environment.hpp>
#include <weft/transport/stall_watch.hpp>
#include <weft/transport/wakeup.hpp>

namespace weft::transport {

struct session_counters {
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_received = 0;
  std::uint64_t retransmits = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t resumes = 0;
  std::size_t queued_bytes = 0;
  duration round_trip{};
};

/// A session's user. It is scheduled when the session's phase, input, room or acknowledgements have
/// changed, or a packet is owed. It then looks at the session, and calls `end_turn`.
class session_observer : public wakeup {
 public:
  using wakeup::wakeup;

  /// The session may not be called from inside these two.
  virtual void on_ended() noexcept = 0;
  virtual void on_resumed(std::error_code broke_with) = 0;
  /// Called `ticks_per_timeout` times per peer timeout, and once for any longer stall.
  virtual void on_tick() = 0;

 protected:
  ~session_observer() = default;
};

/// Packets to and from one peer, each once, whole and in order, or else an error. Packets are
/// filled and read in place. What the link underneath lacks, the session makes up for.
class session {
 public:
  enum class phase : std::uint8_t { opening, open, ended };
  enum class placement : std::uint8_t { started, refused, impossible };
  enum class priority : std::uint8_t { data, control };

  session(const session&) = delete;
  session& operator=(const session&) = delete;
  virtual ~session() = default;

  void observe(session_observer& observer) noexcept { observer_ = &observer; }

  [[nodiscard]] phase current_phase() const noexcept { return phase_; }
  /// Why it ended.
  [[nodiscard]] std::error_code error() const noexcept { return error_; }
  [[nodiscard]] virtual session_counters counters() const noexcept = 0;

  // Sending. A refusal schedules the observer when it is worth asking again. A caller that
  // has not asked again by the next `end_turn` loses its place in line.

  /// The room in a whole packet.
  [[nodiscard]] virtual std::size_t packet_bytes() const noexcept = 0;
  /// How many it can send in a part of one turn of the loop.
  [[nodiscard]] virtual std::size_t burst_packets() const noexcept = 0;
  /// How many sends are worth holding a packet back for.
  [[nodiscard]] virtual unsigned sends_per_packet() const noexcept { return ~0U; }
  /// The most packets that `reserve` can ever grant.
  [[nodiscard]] virtual std::size_t largest_reserve() const noexcept = 0;
  /// If true, the next `packets` calls of `begin_packet` give whole packets.
  [[nodiscard]] virtual bool reserve(std::size_t packets) = 0;
  /// Room for at least `bytes`, or none. Control frames are served even when the pools are empty.
  [[nodiscard]] virtual std::span<std::byte> begin_packet(std::size_t bytes, priority kind) = 0;
  /// Begins a packet ahead of need, where that ties nothing up. Otherwise it gives no room.
  [[nodiscard]] virtual std::span<std::byte> begin_spare_packet() noexcept { return {}; }
  /// A packet with no bytes used is given back unsent. If `more_follow`, it may wait for them until
  /// `end_turn`.
  virtual void send_packet(std::size_t used_bytes, bool more_follow) = 0;

  /// How many packets have been sent, how many of those have left the session's own queue, and how
  /// many the peer holds.
  [[nodiscard]] virtual std::uint64_t sent() const noexcept = 0;
  [[nodiscard]] virtual std::uint64_t departed() const noexcept = 0;
  [[nodiscard]] virtual std::uint64_t acknowledged() const noexcept = 0;
  /// Asks the peer to acknowledge without delay all so far, a begun packet included.
  virtual void solicit_acknowledgement() = 0;

  // Moving bytes straight between users' buffers.

  [[nodiscard]] virtual direct_way direct() const noexcept { return direct_way::none; }
  /// Shorter stretches are cheaper to copy through packets.
  [[nodiscard]] virtual std::size_t least_direct_bytes() const noexcept { return 0; }
  /// Opens memory to the peer's `place`. Null if the link cannot.
  [[nodiscard]] virtual memory::registrar* direct_access() noexcept { return nullptr; }
  /// Puts `bytes` into the peer's memory, and holds them until they are acknowledged or the session
  /// ends. A remote write goes ahead of the packet that has been begun, and is acknowledged with
  /// it. A body goes behind it, and counts as a packet of its own.
  [[nodiscard]] virtual placement place(std::span<const std::byte> /*bytes*/,
                                        memory::remote_address /*target*/) {
    return placement::impossible;
  }
  /// Takes the body behind the packet last returned into `space`. False if none was announced.
  [[nodiscard]] virtual bool receive_body(std::span<std::byte> /*space*/) noexcept { return false; }
  /// Whether some of that body is still to come. No packet follows until it has, but the next may
  /// have announced another by then.
  [[nodiscard]] virtual bool awaits_body() const noexcept { return false; }

  // Receiving. Packets that arrived stay readable after the session has ended.

  /// Gives up the packet returned before, and returns the next. Empty if there is none yet.
  [[nodiscard]] virtual std::span<const std::byte> next_packet() = 0;
  /// Whether another seemed to be waiting when that last returned one.
  [[nodiscard]] bool more_waiting() const noexcept { return more_waiting_; }

  /// If the peer has asked for an acknowledgement, sends it without waiting for `end_turn`.
  virtual void answer_now() {}
  /// Sends what is owed and found no packet to ride on.
  virtual void end_turn() = 0;

  /// Ends the session once the peer holds all that was sent.
  virtual void finish() = 0;
  /// Ends it now. From then on neither it nor the network touches a user's buffer.
  void end(std::error_code why) noexcept;

 protected:
  explicit session(environment& env) noexcept : environment_{env} {}

  [[nodiscard]] environment& env() const noexcept { return environment_; }

  /// The handshake is over. From now on the peer must be heard from within each peer timeout.
  void opened();
  void heard() noexcept { silent_ticks_ = 0; }
  [[nodiscard]] unsigned silent_ticks() const noexcept { return silent_ticks_; }
  void notify() noexcept {
    if (observer_ != nullptr) observer_->schedule();
  }

  void resumed(std::error_code broke_with) {
    if (observer_ != nullptr) observer_->on_resumed(broke_with);
  }

  /// Prompts a silent peer to show that it lives.
  virtual void probe() = 0;
  virtual void on_tick() {}
  /// Whether the peer has yet to let go of something that was sent, and what it means if that
  /// lasts.
  [[nodiscard]] virtual bool awaits_peer() const noexcept { return acknowledged() < sent(); }
  [[nodiscard]] virtual std::error_code cause_of_stall() const noexcept;
  virtual void on_end() noexcept = 0;

  bool more_waiting_ = false;

 private:
  void tick();
  void await_tick();

  environment& environment_;
  session_observer* observer_ = nullptr;
  phase phase_ = phase::opening;
  std::error_code error_;
  unsigned silent_ticks_ = 0;
  stall_watch sending_;
  timer ticker_ = timer::calling<&session::tick>(this);
};

}  // namespace weft::transport
