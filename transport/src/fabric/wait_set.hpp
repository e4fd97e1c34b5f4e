#pragma once

#include <rdma/fi_eq.h>

#include <weft/transport/descriptor.hpp>

#include "library.hpp"

namespace weft::transport::fabric {

/// A fabric, and one descriptor that wakes the loop for all the queues opened on it.
///
/// A queue's own descriptor would not do: `fi_trywait` does nothing in libfabric 1.17's `net`, so
/// there it stays readable after the first completion. `fi_wait` clears a wait set's everywhere.
class wait_set {
 public:
  wait_set(const fi_info& provider, descriptor_set& wakers);
  wait_set(const wait_set&) = delete;
  wait_set& operator=(const wait_set&) = delete;
  ~wait_set() { wakers_.remove(descriptor_); }

  [[nodiscard]] fid_fabric* fabric() const noexcept { return fabric_.get(); }
  [[nodiscard]] fid_wait* get() const noexcept { return set_.get(); }

  /// Clears the descriptor. False if a completion waits. Event queues must be looked at after.
  [[nodiscard]] bool prepare_to_sleep() const noexcept;

 private:
  descriptor_set& wakers_;
  owned<fid_fabric> fabric_;
  owned<fid_wait> set_;
  int descriptor_ = -1;
};

}  // namespace weft::transport::fabric
