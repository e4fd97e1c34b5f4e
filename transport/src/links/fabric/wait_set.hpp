#pragma once

#include <functional>
#include <vector>

#include <rdma/fi_eq.h>

#include <weft/transport/descriptor.hpp>

#include "library.hpp"

namespace weft::transport::fabric {

/// Some queues of a fabric, and the descriptors that wake the loop for them.
///
/// A wait set is tried first: `fi_trywait` does nothing in libfabric 1.17's `net`, so there a
/// queue's own descriptor stays readable after the first completion. verbs has only the latter, and
/// shm has neither.
class wait_set {
 public:
  enum class waking : bool {
    /// The queues signal a descriptor if they can, which costs a packet a few hundred nanoseconds.
    by_events,
    /// They do not. A sleeping loop is woken to poll them, ever less often, down to every 25 ms.
    by_clock,
  };

  wait_set(fid_fabric& on, waking how, descriptor_set& wakers);
  wait_set(const wait_set&) = delete;
  wait_set& operator=(const wait_set&) = delete;
  ~wait_set();

  [[nodiscard]] fid_fabric* fabric() const noexcept { return &fabric_; }

  /// Opens a completion or event queue, which lives as long as this, by calling `open` with
  /// `attributes` set to each way of waiting until the provider accepts one.
  template <class Queue, class Attributes, class Open>
  [[nodiscard]] Queue* open_queue(const std::string& what, Attributes& attributes, Open open) {
    Queue* queue = nullptr;
    const auto attempt = [&](fi_wait_obj way) {
      attributes.wait_obj = way;
      attributes.wait_set = way == FI_WAIT_SET ? set_.get() : nullptr;
      return open(&queue);
    };
    const fi_wait_obj way = first_accepted(what, attempt);
    adopt(queue->fid, way);
    return queue;
  }

  void on_completion() noexcept { nap_nanoseconds_ = 0; }
  /// Clears the descriptors. False if a completion waits. Event queues must be looked at after.
  [[nodiscard]] bool prepare_to_sleep() noexcept;

 private:
  fi_wait_obj first_accepted(const std::string& what, const std::function<int(fi_wait_obj)>& open);
  void adopt(fid& queue, fi_wait_obj way);
  void watch(int waker);
  void watch(fid& waitable);

  descriptor_set& wakers_;
  fid_fabric& fabric_;
  waking how_;
  owned<fid_wait> set_;
  std::vector<fid*> queues_;
  std::vector<fid*> self_waking_;  // Those with a descriptor of their own.
  std::vector<int> watched_;
  descriptor clock_;
  bool napping_ = false;
  long nap_nanoseconds_ = 0;
};

}  // namespace weft::transport::fabric
