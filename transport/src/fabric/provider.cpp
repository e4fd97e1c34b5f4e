#include "provider.hpp"

#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include <fmt/format.h>
#include <rdma/fi_cm.h>

#include <weft/error.hpp>

namespace weft::transport::fabric {
namespace {

owned_info hints_for(const char* provider, fi_ep_type type, std::uint64_t capabilities) {
  owned_info hints = copy_info(nullptr);
  hints->fabric_attr->prov_name = strdup(provider);
  hints->ep_attr->type = type;
  hints->caps = capabilities;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED;
  return hints;
}

// Asked with no address, a provider picks an outside interface. The one given here binds nothing.
owned_info first_match(const fi_info& hints) {
  fi_info* found = nullptr;
  must(library::get().getinfo(api_version, "127.0.0.1", nullptr, FI_SOURCE, &hints, &found),
       fmt::format("libfabric's {} provider", hints.fabric_attr->prov_name));
  const owned_info all{found};
  return copy_info(all.get());
}

// libfabric frees these with the rest of an fi_info.
// NOLINTBEGIN(*-no-malloc)
void replace_address(void*& bytes, std::size_t& size, const socket_address* with) {
  std::free(std::exchange(bytes, nullptr));
  size = 0;
  if (with == nullptr) return;
  bytes = std::malloc(with->size());
  if (bytes == nullptr) throw std::bad_alloc{};
  size = with->size();
  std::memcpy(bytes, with->data(), size);
}
// NOLINTEND(*-no-malloc)

owned_info with_addresses(const fi_info& provider, const socket_address* local,
                          const socket_address* remote, bool ipv6) {
  owned_info info = copy_info(&provider);
  info->addr_format = ipv6 ? FI_SOCKADDR_IN6 : FI_SOCKADDR_IN;
  replace_address(info->src_addr, info->src_addrlen, local);
  replace_address(info->dest_addr, info->dest_addrlen, remote);
  return info;
}

}  // namespace

owned_info find_tcp_provider() {
  // What is `tcp` from 1.18 on was `net` in 1.17, beside an older and slower `tcp`.
  const bool renamed = library::get().version() >= FI_VERSION(1, 18);
  const owned_info hints = hints_for(renamed ? "tcp" : "net", FI_EP_MSG, FI_MSG | FI_RMA);
  hints->ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT;
  hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS | FI_ORDER_SAW;
  return first_match(*hints);
}

owned_info find_udp_provider() { return first_match(*hints_for("udp", FI_EP_DGRAM, FI_MSG)); }

owned_info bound_to(const fi_info& provider, const socket_address& local) {
  return with_addresses(provider, &local, nullptr, local.is_ipv6());
}

owned_info aimed_at(const fi_info& provider, const socket_address& remote) {
  return with_addresses(provider, nullptr, &remote, remote.is_ipv6());
}

socket_address name_of(fid& endpoint) {
  socket_address name;
  std::size_t size = socket_address::capacity;
  must(fi_getname(&endpoint, name.data(), &size), "fi_getname");
  return name;
}

socket_address numeric(const address& where) {
  const auto result = socket_address::from(where);
  if (!result) throw std::system_error{errc::bad_address, where.to_string()};
  return *result;
}

}  // namespace weft::transport::fabric
