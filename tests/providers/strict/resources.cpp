// What is opened on a domain.
#include <sys/random.h>

#include <rdma/fi_errno.h>

#include "interpose.hpp"
#include "ledger.hpp"
#include "offer.hpp"
#include "waiting.hpp"
#include "watch.hpp"

namespace weft::strict {
namespace {

// From the kernel, so that a forked process does not repeat its parent's.
std::uint64_t fresh_key() {
  std::uint64_t key = 0;
  require(getrandom(&key, sizeof key, 0) == sizeof key, "getrandom must work");
  return demands::get().key32 ? key & UINT32_MAX : key;
}

int open_region(fid* domain, const void* data, std::size_t size, std::uint64_t rights,
                std::uint64_t offset, std::uint64_t requested_key, std::uint64_t flags,
                fid_mr** out, void* context) {
  if (demands::get().memlock && size > (8 << 20)) return -FI_ENOMEM;
  const std::uint64_t key = demands::get().prov_key ? fresh_key() : requested_key;
  const int result = inner(reinterpret_cast<fid_domain*>(domain)->mr)
                         .reg(domain, data, size, rights, offset, key, flags, out, context);
  if (result != 0) return result;
  fid& id = (*out)->fid;
  (*out)->mem_desc = &id;
  ledger::get().open_region(
      &id, {{static_cast<const std::byte*>(data), size}, rights, key, requested_key, domain});
  interpose(id.ops, [](fi_ops& table) {
    table.bind = [](fid* self, fid* endpoint, std::uint64_t /*flags*/) {
      ledger::get().bind_region(self, endpoint);
      return 0;
    };
    table.control = [](fid* self, int command, void* /*argument*/) {
      if (command != FI_ENABLE) return -FI_ENOSYS;
      ledger::get().enable_region(self);
      return 0;
    };
    table.close = [](fid* self) {
      ledger::get().close_region(self);
      return inner(self->ops).close(self);
    };
  });
  return 0;
}

// Beneath FI_EP_RDM, the TCP provider opens connections and a receive context for itself.
int open_endpoint(fid_domain* domain, fi_info* info, fid_ep** out, void* context) {
  if (demands::get().rdm && info->ep_attr->type != FI_EP_RDM) {
    return inner(domain->ops).endpoint(domain, info, out, context);
  }
  const int result = inner(domain->ops).endpoint(domain, unwrapped(*info).get(), out, context);
  if (result == 0) watch(**out, *domain);
  return result;
}

int open_receives(fid_domain* domain, fi_rx_attr* attributes, fid_ep** out, void* context) {
  const int result = inner(domain->ops).srx_ctx(domain, attributes, out, context);
  if (result == 0 && !demands::get().rdm) watch(**out, *domain);
  return result;
}

int open_queue(fid_domain* domain, fi_cq_attr* attributes, fid_cq** out, void* context) {
  if (attributes->wait_obj != FI_WAIT_NONE && demands::get().no_waiting_queue) return -FI_ENOSYS;
  require(attributes->format == FI_CQ_FORMAT_MSG, "only FI_CQ_FORMAT_MSG is modelled");
  const int result = open_waitable(
      *static_cast<fid_fabric*>(domain->fid.context), *attributes, out,
      [&](fi_cq_attr* chosen) { return inner(domain->ops).cq_open(domain, chosen, out, context); });
  if (result == 0) watch(**out);
  return result;
}

int open_names(fid_domain* domain, fi_av_attr* attributes, fid_av** out, void* context) {
  const int result = inner(domain->ops).av_open(domain, attributes, out, context);
  if (result != 0) return result;
  interpose((*out)->ops, [](fi_ops_av& table) {
    table.remove = [](fid_av* self, fi_addr_t* names, std::size_t count, std::uint64_t flags) {
      for (const fi_addr_t name : std::span{names, count}) {
        ledger::get().remove_name(&self->fid, name);
      }
      return inner(self->ops).remove(self, names, count, flags);
    };
  });
  return 0;
}

}  // namespace

void watch(fid_domain& domain, fid_fabric& fabric) {
  require(domain.fid.context == nullptr, "a domain with a context is not modelled");
  domain.fid.context = &fabric;
  interpose(domain.ops, [](fi_ops_domain& table) {
    table.endpoint = open_endpoint;
    table.srx_ctx = open_receives;
    table.cq_open = open_queue;
    table.av_open = open_names;
    forbid(table.scalable_ep, table.stx_ctx);
  });
  interpose(domain.mr, [](fi_ops_mr& table) { table.reg = open_region; });
}

}  // namespace weft::strict
