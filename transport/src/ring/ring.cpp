#include "ring.hpp"

namespace weft::transport::ring {

bool writer::make_room(std::uint64_t end) noexcept {
  const std::uint64_t free_to = released_bytes() + ring_bytes;
  if (end > free_to) return false;

  // Memory comes in steps, each as large as all so far, until there is a whole lap of it.
  if (end > populated_to_) {
    const std::uint64_t wanted = std::max(end, (2 * populated_to_) - populated_from_);
    const std::uint64_t to = std::min((wanted + page_bytes() - 1) / page_bytes() * page_bytes(),
                                      populated_from_ + ring_bytes);
    out_of_memory_ = !populate(ring_ + (populated_to_ % ring_bytes), to - populated_to_);
    if (out_of_memory_) return false;
    populated_to_ = to == populated_from_ + ring_bytes ? UINT64_MAX : to;
  }
  writable_ = std::min(free_to, populated_to_);
  return true;
}

void writer::shrink() noexcept {
  if (queued_bytes() > 0 || populated_to_ - populated_from_ == page_bytes()) return;
  populated_from_ = written_ / page_bytes() * page_bytes();
  writable_ = populated_to_ = populated_from_ + page_bytes();
  depopulate(ring_ + (populated_to_ % ring_bytes), ring_bytes - page_bytes());
}

}  // namespace weft::transport::ring
