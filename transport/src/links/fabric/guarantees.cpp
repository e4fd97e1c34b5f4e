#include "guarantees.hpp"

#include <algorithm>

#include <weft/transport/environment.hpp>

namespace weft::transport::fabric {
namespace {

// The engine writes a transfer in pieces of a little over half this, and never splits one.
constexpr std::size_t longest_write_bytes = 1 << 20;

// The most that rxm sends in one step. Of a longer message, it completes neither the send nor the
// receive if the peer dies half-way, so each death would cost fragments for good.
constexpr std::size_t reliable_packet_bytes = 16 << 10;

// A body costs three system calls on each side, which is as much as copying this.
constexpr std::size_t least_body_bytes = 192 << 10;

link_traits connected_traits(const fi_info& provider) noexcept {
  const std::uint64_t order = provider.tx_attr->msg_order & provider.rx_attr->msg_order;
  const std::size_t longest = provider.ep_attr->max_msg_size;
  const bool lossless = (order & FI_ORDER_SAS) != 0;
  // A region that is bound to one endpoint would have to be made again for each path of a peer.
  const bool writes = (provider.caps & FI_RMA) != 0 && (order & FI_ORDER_SAW) != 0 &&
                      longest >= longest_write_bytes &&
                      (provider.domain_attr->mr_mode & FI_MR_ENDPOINT) == 0;
  const direct_way remote = lossless && writes ? direct_way::remote_writes : direct_way::none;
  const bool tcp = is_tcp(provider.fabric_attr->prov_name);
  return {.packet_bytes = std::min(longest, largest_packet_bytes),
          .lossless = lossless,
          .intact = true,
          .direct = tcp ? direct_way::bodies : remote,
          .least_direct_bytes = tcp ? least_body_bytes : 0};
}

}  // namespace

bool is_tcp(std::string_view provider) noexcept { return provider == "tcp" || provider == "net"; }

bool is_shared_memory(const fi_info& provider) noexcept {
  const std::string_view name = provider.fabric_attr->prov_name;
  return name == "shm" || name == "sm2";
}

link_traits traits_of(const fi_info& provider) noexcept {
  const fi_ep_type type = provider.ep_attr->type;
  if (type == FI_EP_MSG) return connected_traits(provider);
  // Past its inject size, shm has the receiver read the sender's memory, even once that is freed.
  const bool injected = type == FI_EP_DGRAM || is_shared_memory(provider);
  const std::size_t preferred = injected ? provider.tx_attr->inject_size : reliable_packet_bytes;
  // A reliable endpoint reconnects in silence, and what was in flight is gone. Nor can it shut out
  // one peer's writes.
  return {.packet_bytes = std::min(preferred, provider.ep_attr->max_msg_size),
          .lossless = false,
          .intact = type == FI_EP_RDM,
          .direct = direct_way::none};
}

std::string_view broken_promises(const fi_info& provider) noexcept {
  if (std::string_view{provider.fabric_attr->prov_name} == "sockets") {
    return "is not known to keep the contract, and takes no connection in 1.17; prefer tcp://";
  }
  if (!is_shared_memory(provider)) return {};
  return "breaks contract points 4 (a killed peer can hang the survivor) and 7 (it installs signal "
         "handlers); prefer shm://";
}

}  // namespace weft::transport::fabric
