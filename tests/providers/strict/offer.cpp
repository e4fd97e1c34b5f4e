#include "offer.hpp"

#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "demands.hpp"

namespace weft::strict {
namespace {

using transport::fabric::copy_info;
using transport::fabric::library;

std::uint64_t promised_order() {
  const demands& mode = demands::get();
  if (mode.unordered) return 0;
  return FI_ORDER_SAS | (mode.no_write_order ? 0 : FI_ORDER_SAW);
}

bool acceptable(const fi_info& hints) {
  const demands& mode = demands::get();
  return hints.ep_attr->type == (mode.rdm ? FI_EP_RDM : FI_EP_MSG) &&
         (mode.operation_modes() & ~hints.mode) == 0 &&
         (mode.region_modes() & ~hints.domain_attr->mr_mode) == 0 &&
         (hints.tx_attr->msg_order & ~promised_order()) == 0 &&
         (!mode.no_rma || (hints.caps & FI_RMA) == 0);
}

void name_provider(fi_info& info, const char* name) {
  char* copy = name != nullptr ? strdup(name) : nullptr;
  std::free(std::exchange(info.fabric_attr->prov_name, copy));  // NOLINT(*-no-malloc)
}

void add_demands(fi_info& info) {
  const demands& mode = demands::get();
  name_provider(info, nullptr);  // libfabric fills it in.
  info.mode = info.tx_attr->mode = info.rx_attr->mode = mode.operation_modes();
  info.domain_attr->mr_mode = mode.region_modes();
  info.domain_attr->mr_key_size = mode.key32 ? 4 : 8;
  info.tx_attr->msg_order = info.rx_attr->msg_order = promised_order();
  info.tx_attr->inject_size = inject_bytes;
  info.ep_attr->max_msg_size = longest_message_bytes();
  if (mode.no_rma) info.caps &= ~FI_RMA;
  if (mode.named) info.addr_format = FI_ADDR_EFA;
}

}  // namespace

std::size_t longest_message_bytes() noexcept {
  const demands& mode = demands::get();
  return mode.tiny ? 256 : mode.small ? 8 << 10 : 1 << 30;
}

const char* inner_name() { return library::get().version() >= FI_VERSION(1, 18) ? "tcp" : "net"; }

owned_info offer_for(const fi_info& hints, const char* source_host) {
  if (!acceptable(hints)) return nullptr;
  const owned_info wanted = copy_info(&hints);
  name_provider(*wanted, inner_name());
  fi_info* found = nullptr;
  if (library::get().getinfo(transport::fabric::api_version,
                             source_host != nullptr ? source_host : "127.0.0.1", nullptr, FI_SOURCE,
                             wanted.get(), &found) != 0) {
    return nullptr;
  }
  const owned_info all{found};
  for (; found != nullptr; found = found->next) {
    if (std::string_view{found->fabric_attr->prov_name} != inner_name()) continue;  // A layer.
    owned_info offered = copy_info(found);
    add_demands(*offered);
    return offered;
  }
  return nullptr;
}

owned_info unwrapped(const fi_info& offered) {
  owned_info info = copy_info(&offered);
  name_provider(*info, inner_name());
  info->domain_attr->mr_mode &= FI_MR_VIRT_ADDR;  // The one that it must act on itself.
  if (info->addr_format == FI_ADDR_EFA) info->addr_format = FI_SOCKADDR_IN;
  return info;
}

}  // namespace weft::strict
