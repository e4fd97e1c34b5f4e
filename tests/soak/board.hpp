// All that the supervisor and the workers share, apart from weft's connections.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "ledger.hpp"
#include "tally.hpp"

namespace weft::soak {

/// The first seats hold residents, which live for the whole run. The others are killed and
/// refilled.
inline constexpr std::size_t resident_count = 2;
inline constexpr std::size_t seat_count = 4;

[[nodiscard]] constexpr std::size_t seat_of(life named) noexcept { return named % seat_count; }

enum class phase : std::uint8_t {
  traffic,
  lull,  ///< Connections end, but for those that last the whole run, which fall silent.
  finish,
};

/// The place of one worker process, and then of its successors, whose lives have higher numbers.
struct seat {
  std::atomic<life> occupant;
  std::atomic<life> listening;  ///< The last to have written `addresses`.
  std::atomic<life> condemned;  ///< The last that is to kill itself right after a flush.
  std::atomic<life> killed;     ///< Set just before the signal.
  std::atomic<bool> idle;       ///< It has seen the lull, and has only lasting connections left.
  std::atomic<std::size_t> heap_bytes;  ///< In use outside the pools, when it was last idle.
  std::array<std::array<char, 128>, carriers.size()> addresses{};

  /// For the connections that it dials. They are taken in turn, so each rests before its next use.
  std::array<ledger, 32> ledgers;
  std::size_t next_ledger = 0;
};

class board {
 public:
  /// One that the children of this process will share. It lasts as long as they and it do.
  [[nodiscard]] static board& make_shared();
  /// Maps every page, so that this process does not seem to grow as it reaches them.
  void make_resident();

  [[nodiscard]] bool was_killed(life named) const noexcept {
    return seats[seat_of(named)].killed >= named;
  }

  void publish(life owner, carrier by, const std::string& address);
  /// Nothing unless `owner` is alive and listening.
  [[nodiscard]] std::optional<std::string> address_of(life owner, carrier by) const;

  /// The index in its seat of a cleared ledger with a new id, if one is free.
  [[nodiscard]] std::optional<std::size_t> open_ledger(life dialler);

  std::atomic<phase> now;
  std::atomic<bool> failed;  ///< Later failures only follow from the first, and go unreported.
  std::array<seat, seat_count> seats;
  tally counts;

 private:
  [[nodiscard]] bool in_use(const ledger::side& part) const noexcept;

  std::atomic<std::uint64_t> last_ledger_id_;
};

}  // namespace weft::soak
