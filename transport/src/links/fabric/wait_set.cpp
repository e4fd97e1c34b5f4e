#include "wait_set.hpp"

#include <sys/timerfd.h>

#include <algorithm>
#include <utility>

#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>

namespace weft::transport::fabric {
namespace {

constexpr std::size_t most_queues = 2;
constexpr long shortest_nap_nanoseconds = 50'000;
// Waking can cost 100 µs, and an idle engine may use 1% of a core.
constexpr long longest_nap_nanoseconds = 25'000'000;

bool is_unsupported(int result) noexcept {
  return result == -FI_ENOSYS || result == -FI_EINVAL || result == -FI_EOPNOTSUPP;
}

}  // namespace

wait_set::wait_set(fid_fabric& on, waking how, descriptor_set& wakers)
    : wakers_{wakers}, fabric_{on}, how_{how} {
  // So that nothing is ever open that could not be listed.
  queues_.reserve(most_queues);
  self_waking_.reserve(most_queues);
  watched_.reserve(most_queues + 1);
  if (how == waking::by_clock) return;
  fi_wait_attr attributes{.wait_obj = FI_WAIT_FD, .flags = 0};
  fid_wait* opened = nullptr;
  const int result = fi_wait_open(fabric(), &attributes, &opened);
  if (is_unsupported(result)) return;
  must(result, "fi_wait_open");
  set_.reset(opened);
  watch(set_->fid);
}

wait_set::~wait_set() {
  for (const int waker : watched_) wakers_.remove(waker);
  for (; !queues_.empty(); queues_.pop_back()) fi_close(queues_.back());
}

// efa opens a wait set, and then no queue on it.
fi_wait_obj wait_set::first_accepted(const std::string& what,
                                     const std::function<int(fi_wait_obj)>& open) {
  for (const fi_wait_obj way : {FI_WAIT_SET, FI_WAIT_FD}) {
    if (how_ == waking::by_clock || (way == FI_WAIT_SET && !set_)) continue;
    const int result = open(way);
    if (is_unsupported(result)) continue;
    must(result, what);
    return way;
  }
  must(open(FI_WAIT_NONE), what);
  return FI_WAIT_NONE;
}

void wait_set::adopt(fid& queue, fi_wait_obj way) {
  queues_.push_back(&queue);
  if (way == FI_WAIT_FD) {
    watch(queue);
    self_waking_.push_back(&queue);
  } else if (way == FI_WAIT_NONE && !std::exchange(napping_, true)) {
    clock_ = {timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create"};
    watch(clock_.get());
  }
}

void wait_set::watch(int waker) {
  wakers_.add(waker);
  watched_.push_back(waker);
}

void wait_set::watch(fid& waitable) {
  int waker = -1;
  must(fi_control(&waitable, FI_GETWAIT, &waker), "FI_GETWAIT");
  watch(waker);
}

bool wait_set::prepare_to_sleep() noexcept {
  clear_errno();
  // After an error it is not known that the descriptor was cleared, or that nothing waits.
  if (set_ && fi_wait(set_.get(), 0) != -FI_ETIMEDOUT) return false;
  const auto count = static_cast<int>(self_waking_.size());
  if (count > 0 && fi_trywait(fabric(), self_waking_.data(), count) != 0) return false;
  if (!napping_) return true;
  nap_nanoseconds_ = std::clamp(nap_nanoseconds_ + (nap_nanoseconds_ / 2), shortest_nap_nanoseconds,
                                longest_nap_nanoseconds);
  const itimerspec once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = nap_nanoseconds_}};
  return timerfd_settime(clock_.get(), 0, &once, nullptr) == 0;
}

}  // namespace weft::transport::fabric
