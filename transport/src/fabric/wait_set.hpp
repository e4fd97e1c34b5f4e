#pragma once

#include <rdma/fi_eq.h>

#include <weft/transport/descriptor.hpp>

#include "library.hpp"

namespace weft::transport::fabric {

/// One descriptor that wakes the loop for several queues of a fabric.
///
/// A queue's own descriptor would not do: `fi_trywait` does nothing in libfabric 1.17's `net`, so
/// there it stays readable after the first completion. `fi_wait` clears a wait set's everywhere.
class wait_set {
 public:
  enum class waking : bool {
    /// The queues signal the descriptor, which costs each packet a few hundred nanoseconds.
    by_events,
    /// They do not. A sleeping loop is woken to poll them, ever less often, down to every 25 ms.
    by_clock,
  };

  /// Wakes by the clock, whatever is asked, if the provider has no wait set.
  wait_set(fid_fabric& on, waking how, descriptor_set& wakers);
  wait_set(const wait_set&) = delete;
  wait_set& operator=(const wait_set&) = delete;
  ~wait_set() { wakers_.remove(waker_); }

  [[nodiscard]] fid_fabric* fabric() const noexcept { return &fabric_; }

  /// Opens a completion or event queue by calling `open`, once `attributes` say how it is waited
  /// for. Some providers open a wait set, and then no queue on it.
  template <class Queue, class Attributes, class Open>
  [[nodiscard]] owned<Queue> open_queue(const std::string& what, Attributes& attributes,
                                        Open open) {
    return open_object<Queue>(what, [&](Queue** out) {
      if (set_) {
        attributes.wait_obj = FI_WAIT_SET;
        attributes.wait_set = set_.get();
        const int result = open(out);
        if (!is_unsupported(result)) return result;
        wake_by_clock();
      }
      attributes.wait_obj = FI_WAIT_NONE;
      attributes.wait_set = nullptr;
      return open(out);
    });
  }

  void on_completion() noexcept { nap_nanoseconds_ = 0; }
  /// Clears the descriptor. False if a completion waits. Event queues must be looked at after.
  [[nodiscard]] bool prepare_to_sleep() noexcept;

 private:
  [[nodiscard]] static bool is_unsupported(int result) noexcept;
  void wake_by_clock();

  descriptor_set& wakers_;
  fid_fabric& fabric_;
  owned<fid_wait> set_;
  owned<fid_wait> retired_set_;  // Earlier queues may still belong to it.
  descriptor clock_;
  long nap_nanoseconds_ = 0;
  int waker_ = -1;
};

}  // namespace weft::transport::fabric
