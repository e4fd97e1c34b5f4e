#include "inbox.hpp"

namespace weft::detail {

bool inbox::post(const request& asked) {
  const std::scoped_lock lock{mutex_};
  if (closed_ || (asked.what == kind::cancel && !asked.subject->reachable)) return false;
  requests_.push_back(asked);
  // Under the lock, so that the executor cannot shut down meanwhile.
  if (!has_mail_.exchange(true, std::memory_order_release)) wake_();
  return true;
}

void inbox::take(std::vector<request>& into) {
  const std::scoped_lock lock{mutex_};
  requests_.swap(into);
  has_mail_.store(false, std::memory_order_relaxed);
}

void inbox::forget(operation& leaving) {
  const std::scoped_lock lock{mutex_};
  leaving.reachable = false;
}

void inbox::close() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
}

}  // namespace weft::detail
