#include <weft/transport/timer.hpp>

namespace weft::transport {

timer_queue::~timer_queue() {
  for (const entry& left : heap_) left.waiting->queue_ = nullptr;
}

bool timer_queue::run_due() {
  bool any = false;
  for (; next_deadline() <= now_; any = true) {
    timer& expired = *heap_.front().waiting;
    remove(expired);
    expired.action_(expired.target_);
  }
  return any;
}

void timer_queue::arm(timer& waiting, instant due) {
  if (!waiting.armed()) {
    heap_.emplace_back();
    waiting.queue_ = this;
    waiting.slot_ = heap_.size() - 1;
  }
  settle(waiting.slot_, {due, &waiting});
}

void timer_queue::remove(timer& waiting) noexcept {
  const entry last = heap_.back();
  heap_.pop_back();
  waiting.queue_ = nullptr;
  if (last.waiting != &waiting) settle(waiting.slot_, last);
}

// Moves the hole at `slot` up or down the binary heap to where `moved` belongs.
void timer_queue::settle(std::size_t slot, entry moved) noexcept {
  const auto fill_from = [&](std::size_t other) {
    heap_[slot] = heap_[other];
    heap_[slot].waiting->slot_ = slot;
    slot = other;
  };
  while (slot > 0 && moved.due < heap_[(slot - 1) / 2].due) fill_from((slot - 1) / 2);
  for (std::size_t child = 0; (child = (2 * slot) + 1) < heap_.size();) {
    if (child + 1 < heap_.size() && heap_[child + 1].due < heap_[child].due) ++child;
    if (moved.due <= heap_[child].due) break;
    fill_from(child);
  }
  heap_[slot] = moved;
  moved.waiting->slot_ = slot;
}

}  // namespace weft::transport
