#include "wait_set.hpp"

#include <sys/timerfd.h>

#include <algorithm>

#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>

namespace weft::transport::fabric {
namespace {

constexpr long shortest_nap_nanoseconds = 50'000;
constexpr long longest_nap_nanoseconds =
    25'000'000;  // Waking can cost 100 µs, and idling may cost 1%.

}  // namespace

wait_set::wait_set(fid_fabric& on, waking how, descriptor_set& wakers)
    : wakers_{wakers}, fabric_{on} {
  fi_wait_attr attributes{.wait_obj = FI_WAIT_FD, .flags = 0};
  fid_wait* opened = nullptr;
  const int result =
      how == waking::by_events ? fi_wait_open(fabric(), &attributes, &opened) : -FI_ENOSYS;
  if (is_unsupported(result)) {
    wake_by_clock();
    return;
  }
  must(result, "fi_wait_open");
  set_.reset(opened);
  must(fi_control(&set_->fid, FI_GETWAIT, &waker_), "FI_GETWAIT");
  wakers_.add(waker_);
}

bool wait_set::is_unsupported(int result) noexcept {
  return result == -FI_ENOSYS || result == -FI_EINVAL || result == -FI_EOPNOTSUPP;
}

void wait_set::wake_by_clock() {
  clock_ = {timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create"};
  if (set_) wakers_.remove(waker_);
  retired_set_ = std::move(set_);
  waker_ = clock_.get();
  wakers_.add(waker_);
}

bool wait_set::prepare_to_sleep() noexcept {
  clear_errno();
  if (set_) return fi_wait(set_.get(), 0) != 0;
  nap_nanoseconds_ = std::clamp(nap_nanoseconds_ + (nap_nanoseconds_ / 2), shortest_nap_nanoseconds,
                                longest_nap_nanoseconds);
  const itimerspec once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = nap_nanoseconds_}};
  return timerfd_settime(waker_, 0, &once, nullptr) == 0;
}

}  // namespace weft::transport::fabric
