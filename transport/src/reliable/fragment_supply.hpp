#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include <weft/memory/fragment_pool.hpp>

namespace weft::transport {

/// One peer's draw on the pools of its link: within its window, in its turn, and never so much
/// that a peer that has stopped acknowledging leaves the others without.
class fragment_supply {
 public:
  /// `on_turn` says that a refused request is worth repeating.
  fragment_supply(memory::fragment_pools& pools, std::size_t window_bytes,
                  const std::function<void()>& on_turn)
      : pools_{pools},
        window_bytes_{window_bytes},
        max_line_{pools.max, on_turn},
        user_line_{pools.user, on_turn} {}

  /// Sets aside `count` max fragments for the next calls of `take_packet`.
  [[nodiscard]] bool reserve(std::size_t count) noexcept;

  /// Each is null if refused.
  [[nodiscard]] memory::fragment* take_packet(std::size_t bytes) noexcept;
  [[nodiscard]] memory::fragment* take_user(std::span<const std::byte> bytes) noexcept;
  /// For control frames. Every peer can have one, whatever the state of the pools.
  [[nodiscard]] memory::fragment* take_from_reserve() noexcept;

  /// From now on a packet counts for its size, or for an eighth of its fragment if that is more.
  void on_filled(memory::fragment& filled) noexcept;
  void give_back(memory::fragment& used) noexcept;

  [[nodiscard]] bool has_reserved() const noexcept { return !reserved_.empty(); }
  /// Whether it is in line for a fragment, with none of its own on the way back.
  [[nodiscard]] bool empty_handed() const noexcept {
    return (max_line_.linked() && max_line_.held == 0) ||
           (user_line_.linked() && user_line_.held == 0);
  }
  /// The line has not moved, so stalled peers must hold the pool. Until it serves this peer again,
  /// one request at a time is met from beyond its cap.
  void relieve() noexcept { relieved_ = true; }

  /// Gives up any place in line that was not asked for again since the last call.
  void end_turn() noexcept;

  /// Whether fragments should come back sooner than an unsolicited acknowledgement brings them.
  /// Once true, it is false again until more has been taken.
  [[nodiscard]] bool consume_pressure() noexcept;

  [[nodiscard]] std::size_t held_bytes() const noexcept { return packet_bytes_ + user_bytes_; }

 private:
  class place_in_line final : public memory::fragment_waiter {
   public:
    place_in_line(memory::fragment_pool& of, std::function<void()> wake)
        : pool{of}, wake_{std::move(wake)} {}
    place_in_line(const place_in_line&) = delete;
    place_in_line& operator=(const place_in_line&) = delete;
    ~place_in_line() { pool.leave(*this); }

    void on_turn() override {
      asked = false;
      wake_();
    }

    /// Whether the peer holds less than is left for all the others.
    [[nodiscard]] bool within_share() const noexcept {
      return held == 0 || held < pool.available();
    }

    memory::fragment_pool& pool;
    std::size_t held = 0;
    bool asked = false;

   private:
    std::function<void()> wake_;
  };

  [[nodiscard]] bool fits(std::size_t held, std::size_t more) const noexcept {
    return held == 0 || held + more <= window_bytes_;
  }
  memory::fragment* count_taken(memory::fragment* taken) noexcept;

  memory::fragment_pools& pools_;
  std::size_t window_bytes_;
  place_in_line max_line_;
  place_in_line user_line_;
  memory::intrusive_list<memory::fragment> reserved_;

  // Counted apart, so that a bulk transfer leaves the window open to small messages.
  std::size_t packet_bytes_ = 0;
  std::size_t user_bytes_ = 0;
  std::size_t taken_since_pressure_ = 0;
  bool relieved_ = false;
  bool holds_reserve_ = false;
};

}  // namespace weft::transport
