#pragma once

#include "domain.hpp"
#include "wait_set.hpp"

namespace weft::transport::fabric {

/// A completion queue with a wait set of its own. It must outlive the endpoints bound to it.
class completion_queue {
 public:
  completion_queue(domain& device, descriptor_set& wakers);
  completion_queue(const completion_queue&) = delete;
  completion_queue& operator=(const completion_queue&) = delete;
  ~completion_queue() { device_.recycle(abandoned_); }

  [[nodiscard]] domain& device() const noexcept { return device_; }
  [[nodiscard]] fid& id() const noexcept { return queue_->fid; }
  [[nodiscard]] wait_set& waits() noexcept { return waits_; }

  /// Reads the queue once, and returns how many completions it gave.
  std::size_t read(link_events& events) noexcept;

  /// The endpoint that these were posted to has closed. Releases its own fragments.
  void abandon(ticket_list& posted) noexcept;

 private:
  domain& device_;
  wait_set waits_;
  fid_cq* queue_ = nullptr;  // The wait set owns it.
  ticket_list abandoned_;
};

}  // namespace weft::transport::fabric
