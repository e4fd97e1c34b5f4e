#include "endpoint.hpp"

#include <sys/uio.h>

#include <array>

#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

namespace weft::transport::fabric {
namespace {

std::array<iovec, 2> parts_of_body(memory::fragment& body) noexcept {
  return {{{body.storage.data(), body.size}, {body.end_mark.data(), body.end_mark.size()}}};
}

}  // namespace

endpoint::~endpoint() {
  regions_.clear();  // An endpoint refuses to close while a region is bound to it.
  handle_.reset();
  queue_.abandon(posted_);
}

void endpoint::bind(fid& to, std::uint64_t flags) const {
  must(fi_ep_bind(get(), &to, flags), "fi_ep_bind");
}

void endpoint::enable() const {
  bind(queue_.id(), FI_TRANSMIT | FI_RECV);
  must(fi_enable(get()), "fi_enable");
}

template <class Start>
ssize_t endpoint::post(memory::fragment& carried, bool receives, Start start) noexcept {
  void* covering = carried.descriptor;
  if (covering != nullptr && device_.binds_regions()) {
    fid_mr* region = bound_region(*static_cast<const domain::unbound_memory*>(covering));
    if (region == nullptr) return -FI_ENOMEM;
    covering = fi_mr_desc(region);
  }
  ticket* taken = device_.take_ticket();
  if (taken == nullptr) return -FI_ENOMEM;
  const ssize_t result = start(covering, static_cast<fi_context2*>(taken));
  carried.posted = result == 0;
  taken->carried = &carried;
  taken->owner = &owner_;
  taken->receives = receives;
  carried.posted ? posted_.push_back(*taken) : device_.recycle(*taken);
  return result;
}

fid_mr* endpoint::bound_region(const domain::unbound_memory& slab) noexcept {
  if (const auto known = regions_.find(&slab); known != regions_.end()) return known->second.get();
  std::error_code logged;
  owned<fid_mr> region = device_.open_region(slab, memory::access::local, logged);
  fid_mr* const bound = region.get();
  if (bound == nullptr) return nullptr;
  const std::error_code error = memory::attempt([&] {
    must(fi_mr_bind(bound, &get()->fid, 0), "fi_mr_bind");
    must(fi_mr_enable(bound), "fi_mr_enable");
    regions_.emplace(&slab, std::move(region));
  });
  if (error) device_.note_failure("binding a region", error);
  return error ? nullptr : bound;
}

ssize_t endpoint::send(memory::fragment& outgoing, fi_addr_t to) noexcept {
  const auto bytes = outgoing.bytes();
  return post(outgoing, false, [&](void* covering, fi_context2* context) {
    if (outgoing.kind != memory::fragment_class::user) {
      return fi_send(get(), bytes.data(), bytes.size(), covering, to, context);
    }
    if (device_.traits().direct == direct_way::bodies) {
      const auto parts = parts_of_body(outgoing);
      return fi_sendv(get(), parts.data(), nullptr, parts.size(), to, context);
    }
    return fi_write(get(), bytes.data(), bytes.size(), covering, to, outgoing.target.address,
                    outgoing.target.key, context);
  });
}

ssize_t endpoint::receive_body(memory::fragment& space) noexcept {
  return post(space, true, [&](void* /*covering*/, fi_context2* context) {
    const auto parts = parts_of_body(space);
    return fi_recvv(get(), parts.data(), nullptr, parts.size(), FI_ADDR_UNSPEC, context);
  });
}

bool endpoint::post_receive() noexcept {
  ssize_t result = -FI_ENOMEM;
  if (memory::fragment* empty = device_.pools().receive.take()) {
    result = post(*empty, true, [&](void* covering, fi_context2* context) {
      return fi_recv(get(), empty->storage.data(), empty->capacity(), covering, FI_ADDR_UNSPEC,
                     context);
    });
    if (result == 0) return true;
    empty->release();
  }
  if (result != -FI_EAGAIN) device_.note_result("posting a receive", result);
  device_.retry_soon();
  return false;
}

}  // namespace weft::transport::fabric
