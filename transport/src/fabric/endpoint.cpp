#include "endpoint.hpp"

#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

namespace weft::transport::fabric {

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
ssize_t endpoint::post(memory::fragment& carried, Start start) {
  void* covering = carried.descriptor;
  if (covering != nullptr && home_.binds_regions()) {
    fid_mr* region = bound_region(*static_cast<const domain::unbound_memory*>(covering));
    if (region == nullptr) return -FI_EAGAIN;
    covering = fi_mr_desc(region);
  }
  return home_.post(carried, posted_,
                    [&](fi_context2* context) { return start(covering, context); });
}

fid_mr* endpoint::bound_region(const domain::unbound_memory& slab) {
  owned<fid_mr>& region = regions_[&slab];
  if (region) return region.get();
  std::error_code ignored;
  region = home_.open_region(slab, memory::access::local, ignored);
  if (region &&
      (fi_mr_bind(region.get(), &get()->fid, 0) != 0 || fi_mr_enable(region.get()) != 0)) {
    region.reset();
  }
  return region.get();
}

ssize_t endpoint::send(memory::fragment& outgoing, fi_addr_t to) {
  const auto bytes = outgoing.bytes();
  return post(outgoing, [&](void* covering, fi_context2* context) {
    if (outgoing.kind != memory::fragment_class::user) {
      return fi_send(get(), bytes.data(), bytes.size(), covering, to, context);
    }
    return fi_write(get(), bytes.data(), bytes.size(), covering, to, outgoing.target.address,
                    outgoing.target.key, context);
  });
}

void endpoint::send_copy(std::span<const std::byte> packet) noexcept {
  if (packet.size() <= home_.provider().tx_attr->inject_size) {
    fi_inject(get(), packet.data(), packet.size(), FI_ADDR_UNSPEC);
  } else if (memory::fragment* copy = home_.copy_of(packet); copy != nullptr && send(*copy) != 0) {
    copy->release();
  }
}

bool endpoint::post_receive(port* receiver) {
  memory::fragment* empty = home_.pools().receive.take();
  if (empty == nullptr) return false;
  const ssize_t result = post(*empty, [&](void* covering, fi_context2* context) {
    static_cast<ticket*>(context)->receiver = receiver;
    return fi_recv(get(), empty->storage.data(), empty->capacity(), covering, FI_ADDR_UNSPEC,
                   context);
  });
  if (result != 0) empty->release();
  return result == 0;
}

}  // namespace weft::transport::fabric
