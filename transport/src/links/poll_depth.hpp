#pragma once

#include <cstddef>

namespace weft::transport {

/// How often one poll reads a queue that gives one arrival for each system call. A lone arrival
/// goes to its handler without the cost of looking for another, and a flood is read in runs.
class poll_depth {
 public:
  /// `read` returns whether it found anything, and so does this.
  template <class Read>
  bool read_up_to(std::size_t longest_run, Read read) {
    const std::size_t most = streak_ > 1 ? longest_run : 1;
    std::size_t reads = 0;
    while (reads < most && read()) ++reads;
    streak_ = reads == most || reads > 1 ? streak_ + 1 : 0;
    return reads > 0;
  }

 private:
  std::size_t streak_ = 0;  // Of polls that found several, or all that they looked for.
};

}  // namespace weft::transport
