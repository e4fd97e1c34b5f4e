// `strict`, a libfabric provider that stands in for RDMA hardware. It carries its traffic over the
// software TCP provider, demands the modes that WEFT_STRICT_MODES names, and aborts the process
// with a message when one is not honoured. libfabric finds it through FI_PROVIDER_PATH.
#include <string>

#include <rdma/fi_errno.h>
#include <rdma/providers/fi_prov.h>

#include "interpose.hpp"
#include "offer.hpp"
#include "waiting.hpp"
#include "watch.hpp"

namespace weft::strict {
namespace {

// Other flags come from layers such as rxm, which would hide the demands from the caller.
int describe(std::uint32_t /*version*/, const char* host, const char* /*service*/,
             std::uint64_t flags, const fi_info* hints, fi_info** out) {
  if (hints == nullptr || (flags & ~FI_SOURCE) != 0) return -FI_ENODATA;
  *out = offer_for(*hints, host).release();
  return *out != nullptr ? 0 : -FI_ENODATA;
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** out, void* context) {
  const int result = inner(fabric->ops).domain(fabric, unwrapped(*info).get(), out, context);
  if (result == 0) watch(**out, *fabric);
  return result;
}

int open_passive(fid_fabric* fabric, fi_info* info, fid_pep** out, void* context) {
  return inner(fabric->ops).passive_ep(fabric, unwrapped(*info).get(), out, context);
}

int open_events(fid_fabric* fabric, fi_eq_attr* wanted, fid_eq** out, void* context) {
  return open_waitable(*fabric, *wanted, out, [&](fi_eq_attr* attributes) {
    return inner(fabric->ops).eq_open(fabric, attributes, out, context);
  });
}

int open_fabric(fi_fabric_attr* attributes, fid_fabric** out, void* context) {
  std::string name = inner_name();
  fi_fabric_attr beneath = *attributes;
  beneath.prov_name = name.data();
  const int result = transport::fabric::library::get().open_fabric(&beneath, out, context);
  if (result != 0) return result;
  interpose((*out)->ops, [](fi_ops_fabric& table) {
    table.domain = open_domain;
    table.passive_ep = open_passive;
    if (!demands::get().no_wait_set) return;
    table.eq_open = open_events;
    table.trywait = try_wait;
    table.wait_open = [](fid_fabric*, fi_wait_attr*, fid_wait**) { return -FI_ENOSYS; };
  });
  return 0;
}

}  // namespace
}  // namespace weft::strict

extern "C" [[gnu::visibility("default")]] fi_provider* fi_prov_ini() {
  static fi_provider strict{.version = FI_VERSION(0, 1),
                            .fi_version = weft::transport::fabric::api_version,
                            .context = {},
                            .name = "strict",
                            .getinfo = weft::strict::describe,
                            .fabric = weft::strict::open_fabric,
                            .cleanup = nullptr};
  return &strict;
}
