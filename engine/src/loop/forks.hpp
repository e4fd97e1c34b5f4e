#pragma once

#include <atomic>

namespace weft::detail {

/// Tells whether this process is the one that made it, or a forked child.
///
/// A child shares its parent's sockets, epoll instances and rings, and has copies of mutexes whose
/// owners it lacks. So it never runs, locks or destroys an engine that it has inherited.
class birth_process {
 public:
  /// Throws `std::system_error`.
  birth_process();

  [[nodiscard]] bool left() const noexcept {
    return generation_ != generation.load(std::memory_order_relaxed);
  }

 private:
  static inline std::atomic<unsigned> generation = 0;  // One more in each child.

  unsigned generation_ = generation;
};

}  // namespace weft::detail
