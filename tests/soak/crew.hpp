#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "board.hpp"

namespace weft::soak {

/// What a process holds.
struct footprint {
  std::size_t resident_bytes = 0;
  std::size_t heap_bytes = 0;  ///< Without the fragment pools, so far steadier.
  std::size_t descriptors = 0;
};

/// The worker processes, one in each seat. They die with this object, or with this process.
class crew {
 public:
  crew(board& shared, std::uint64_t seed) noexcept : shared_{shared}, seed_{seed} {}
  crew(const crew&) = delete;
  crew& operator=(const crew&) = delete;
  ~crew();

  /// Starts a worker in each empty seat.
  void fill();
  /// Empties the seats of the workers that have ended. Throws `breach` if one should not have.
  void reap();
  [[nodiscard]] bool empty() const noexcept;

  void kill(std::size_t seat_index);
  [[nodiscard]] footprint measure(std::size_t seat_index) const;
  [[nodiscard]] std::uint64_t kills() const noexcept { return kills_; }

 private:
  board& shared_;
  std::uint64_t seed_;
  std::array<pid_t, seat_count> processes_{};
  std::uint64_t kills_ = 0;
};

}  // namespace weft::soak
