#pragma once

#include <unordered_map>

#include <rdma/fi_endpoint.h>

#include "completion_queue.hpp"

namespace weft::transport::fabric {

/// An endpoint or a shared receive context, with all that must end when it closes: the operations
/// posted to it, and the regions bound to it.
class endpoint {
 public:
  endpoint(completion_queue& queue, owned<fid_ep> opened) noexcept
      : home_{queue.home()}, queue_{queue}, handle_{std::move(opened)} {}
  endpoint(const endpoint&) = delete;
  endpoint& operator=(const endpoint&) = delete;
  ~endpoint();

  [[nodiscard]] fid_ep* get() const noexcept { return handle_.get(); }
  void bind(fid& to, std::uint64_t flags = 0) const;
  /// Binds the completion queue, which is the last thing to be bound.
  void enable() const;

  /// Posts a packet, or the write of a user fragment. Returns zero or libfabric's error.
  ssize_t send(memory::fragment& outgoing, fi_addr_t to = FI_ADDR_UNSPEC);
  /// On a connection, sends a packet that nobody waits on, if there is room.
  void send_copy(std::span<const std::byte> packet) noexcept;
  /// Posts one receive fragment. False if there is none, or no room for it.
  bool post_receive(port* receiver);

 private:
  template <class Start>
  ssize_t post(memory::fragment& carried, Start start);
  fid_mr* bound_region(const domain::unbound_memory& slab);

  domain& home_;
  completion_queue& queue_;
  owned<fid_ep> handle_;
  ticket_list posted_;
  std::unordered_map<const domain::unbound_memory*, owned<fid_mr>> regions_;
};

}  // namespace weft::transport::fabric
