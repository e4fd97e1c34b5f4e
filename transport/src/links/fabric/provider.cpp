#include "provider.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include <fmt/format.h>
#include <rdma/fi_errno.h>

#include <weft/error.hpp>
#include <weft/serial/typed_text.hpp>

#include "endpoint_name.hpp"
#include "guarantees.hpp"
#include "links/packet.hpp"
#include "posix/route_probe.hpp"

namespace weft::transport::fabric {
namespace {

struct endpoint_kind {
  fi_ep_type type = FI_EP_UNSPEC;
  std::uint64_t capabilities = 0;
  std::uint64_t order = 0;
  std::size_t receive_contexts = 0;
};

constexpr endpoint_kind kind_for_tcp{FI_EP_MSG, FI_MSG, FI_ORDER_SAS, 1};

// Best first. A provider need not report an order that it was not asked for.
constexpr std::array endpoint_kinds{
    endpoint_kind{FI_EP_MSG, FI_MSG | FI_RMA, FI_ORDER_SAS | FI_ORDER_SAW, FI_SHARED_CONTEXT},
    endpoint_kind{FI_EP_MSG, FI_MSG, FI_ORDER_SAS, FI_SHARED_CONTEXT},
    endpoint_kind{FI_EP_MSG, FI_MSG, 0, FI_SHARED_CONTEXT},
    endpoint_kind{FI_EP_RDM, FI_MSG, 0},
};

// The modes that weft honours whatever the provider.
owned_info hints_for(const char* provider, const endpoint_kind& kind) {
  owned_info hints = copy_info(nullptr);
  hints->fabric_attr->prov_name = strdup(provider);
  if (hints->fabric_attr->prov_name == nullptr) throw std::bad_alloc{};  // Any would match.
  hints->ep_attr->type = kind.type;
  hints->ep_attr->rx_ctx_cnt = kind.receive_contexts;
  hints->caps = kind.capabilities;
  hints->tx_attr->msg_order = hints->rx_attr->msg_order = kind.order;
  // No write carries completion data, so none ever consumes a receive.
  hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_RX_CQ_DATA;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_VIRT_ADDR | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  return hints;
}

// Null if there is none. Asking binds nothing.
owned_info first_match(const fi_info& hints, const char* source_host) {
  fi_info* found = nullptr;
  const std::uint64_t flags = source_host != nullptr ? FI_SOURCE : 0;
  const int result =
      library::get().getinfo(api_version, source_host, nullptr, flags, &hints, &found);
  if (result == -FI_ENODATA) return nullptr;
  must(result, "fi_getinfo");
  const owned_info all{found};
  // verbs also lists its devices under InfiniBand addresses, or under none.
  for (const fi_info* each = found; each != nullptr; each = each->next) {
    if (speaks_ip(*each)) return copy_info(each);
  }
  return copy_info(found);
}

owned_info best_match(const std::string& name, const char* source_host) {
  // Asked for anything else, libfabric would put its own reliability layer over it.
  if (name == "udp") return first_match(*hints_for("udp", {FI_EP_DGRAM, FI_MSG, 0}), source_host);
  if (is_tcp(name)) return first_match(*hints_for(name.c_str(), kind_for_tcp), source_host);
  for (const endpoint_kind& kind : endpoint_kinds) {
    owned_info found = first_match(*hints_for(name.c_str(), kind), source_host);
    if (found && (kind.type == FI_EP_RDM || speaks_ip(*found))) return found;
  }
  return nullptr;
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
  const char* name = renamed ? "tcp" : "net";
  // Asked with no address, a provider picks an outside interface.
  owned_info found = best_match(name, "127.0.0.1");
  if (found) return found;
  throw std::system_error{errc::provider_missing, fmt::format("libfabric's {} provider", name)};
}

owned_info describe_provider(const std::string& name) {
  const auto unusable = [&](const std::string& why) {
    return std::system_error{errc::provider_missing,
                             fmt::format("{} {}", serial::in_quotes(name), why)};
  };
  owned_info found = best_match(name, nullptr);
  if (!found) throw unusable("finds no device here with FI_EP_MSG or FI_EP_RDM in weft's modes");
  // The manual has such names inserted by pointer, and shm takes them as they are.
  if (found->addr_format == FI_ADDR_STR && !is_shared_memory(*found)) {
    throw unusable("names its endpoints by strings, which weft does only for shared memory");
  }
  if (const std::size_t most = traits_of(*found).packet_bytes; most < smallest_packet_bytes) {
    throw unusable(fmt::format("has a max_msg_size of {}, and weft needs {} bytes", most,
                               smallest_packet_bytes));
  }
  return found;
}

owned_info find_provider(const std::string& name, const first_use& first) {
  owned_info any = describe_provider(name);
  check_form(*any, first.where);
  if (!speaks_ip(*any)) return any;
  const address source =
      first.listens ? first.where : route_probe{numeric(first.where)}.source().to_address({});
  if (owned_info found = best_match(name, source.host.c_str())) return found;
  throw std::system_error{
      errc::address_not_local,
      fmt::format("{} has no device at {}", serial::in_quotes(name), source.host)};
}

// Either mistake would open an outside interface unasked: one that the provider picked, or one
// that passed for loopback.
void check_form(const fi_info& provider, const address& where) {
  if (speaks_ip(provider) != where.is_named()) return;
  const char* cure = where.is_named() ? "needs a host and a port"
                                      : "takes no host or port: the provider names its endpoints";
  throw std::system_error{errc::bad_address,
                          fmt::format("{} {}", serial::in_quotes(where.to_string()), cure)};
}

std::vector<std::string> provider_names() {
  fi_info* found = nullptr;
  if (library::get().getinfo(api_version, nullptr, nullptr, FI_PROV_ATTR_ONLY, nullptr, &found) !=
      0) {
    return {};
  }
  const owned_info all{found};
  std::vector<std::string> names;
  for (const fi_info* each = found; each != nullptr; each = each->next) {
    const std::string_view name = each->fabric_attr->prov_name;
    if (name == "ofi_rxm") {
      names.insert(names.end(), {"tcp;ofi_rxm", "verbs;ofi_rxm"});
    } else if (!name.starts_with("ofi_") && !name.starts_with("off_")) {  // Layers and offloads.
      names.emplace_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

owned_info bound_to(const fi_info& provider, const socket_address& local) {
  return with_addresses(provider, &local, nullptr, local.is_ipv6());
}

owned_info aimed_at(const fi_info& provider, const socket_address& remote) {
  return with_addresses(provider, nullptr, &remote, remote.is_ipv6());
}

}  // namespace weft::transport::fabric
