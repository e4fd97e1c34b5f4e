#include <utility>

#include <weft/transport/timer.hpp>

namespace weft::transport {

timer_queue::~timer_queue() {
  while (earliest_ != nullptr) remove(*earliest_);
}

bool timer_queue::run_due() {
  bool any = false;
  for (; next_deadline() <= now_; any = true) {
    timer& expired = *earliest_;
    remove(expired);
    expired.action_(expired.target_);
  }
  return any;
}

void timer_queue::arm(timer& waiting, instant due) noexcept {
  waiting.cancel();
  waiting.queue_ = this;
  waiting.due_ = due;
  ++size_;
  earliest_ = meld(earliest_, &waiting);
}

void timer_queue::remove(timer& waiting) noexcept {
  if (&waiting == earliest_) {
    earliest_ = nullptr;
  } else {
    timer& before = *waiting.previous_;
    (before.first_child_ == &waiting ? before.first_child_ : before.next_) = waiting.next_;
    if (waiting.next_ != nullptr) waiting.next_->previous_ = &before;
  }
  waiting.queue_ = nullptr;
  --size_;
  earliest_ = meld(earliest_, meld_siblings(std::exchange(waiting.first_child_, nullptr)));
}

// Makes one heap of two, either of which may be null. A root's own sibling links mean nothing.
timer* timer_queue::meld(timer* one, timer* other) noexcept {
  if (one == nullptr || other == nullptr) return one != nullptr ? one : other;
  if (other->due_ < one->due_) std::swap(one, other);
  other->previous_ = one;
  other->next_ = std::exchange(one->first_child_, other);
  if (other->next_ != nullptr) other->next_->previous_ = other;
  return one;
}

// In pairs from the left, and then those from the right, which is what keeps the heap shallow.
timer* timer_queue::meld_siblings(timer* first) noexcept {
  timer* pairs = nullptr;
  while (first != nullptr) {
    timer* const second = first->next_;
    timer* const rest = second != nullptr ? second->next_ : nullptr;
    timer* const pair = meld(first, second);
    pair->next_ = std::exchange(pairs, pair);
    first = rest;
  }
  timer* all = nullptr;
  while (pairs != nullptr) all = meld(all, std::exchange(pairs, pairs->next_));
  return all;
}

}  // namespace weft::transport
