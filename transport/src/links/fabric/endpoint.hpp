#pragma once

#include <unordered_map>

#include <rdma/fi_endpoint.h>

#include "completion_queue.hpp"

namespace weft::transport::fabric {

/// An endpoint or a shared receive context, with all that must end when it closes: the operations
/// posted to it, and the regions bound to it.
class endpoint {
 public:
  endpoint(completion_queue& queue, owned<fid_ep> opened, endpoint_owner& told) noexcept
      : device_{queue.device()}, queue_{queue}, owner_{told}, handle_{std::move(opened)} {}
  endpoint(const endpoint&) = delete;
  endpoint& operator=(const endpoint&) = delete;
  ~endpoint();

  [[nodiscard]] fid_ep* get() const noexcept { return handle_.get(); }
  void bind(fid& to, std::uint64_t flags = 0) const;
  /// Binds the completion queue, which is the last thing to be bound.
  void enable() const;

  // The first two return zero or libfabric's error.

  /// Posts a packet, or the bytes of a user fragment.
  [[nodiscard]] ssize_t send(memory::fragment& outgoing, fi_addr_t to = FI_ADDR_UNSPEC) noexcept;
  /// Posts the storage of `space`, and behind it its end mark.
  [[nodiscard]] ssize_t receive_body(memory::fragment& space) noexcept;
  /// Posts one receive fragment. If that fails, the loop comes back soon.
  bool post_receive() noexcept;

 private:
  template <class Start>
  ssize_t post(memory::fragment& carried, bool receives, Start start) noexcept;
  fid_mr* bound_region(const domain::unbound_memory& slab) noexcept;

  domain& device_;
  completion_queue& queue_;
  endpoint_owner& owner_;
  owned<fid_ep> handle_;
  ticket_list posted_;
  std::unordered_map<const domain::unbound_memory*, owned<fid_mr>> regions_;
};

}  // namespace weft::transport::fabric
