#include <fmt/format.h>

#include <weft/transport/catalogue.hpp>

#include "links/fabric/connected_link.hpp"
#include "links/fabric/connectionless_link.hpp"
#include "links/fabric/endpoint_name.hpp"
#include "links/fabric/guarantees.hpp"
#include "links/fabric/provider.hpp"
#include "links/udp/udp_link.hpp"
#include "ring/ring_network.hpp"
#include "session/packet_network.hpp"

namespace weft::transport {
namespace {

fabric::owned_info provider_for(const first_use& first) {
  const std::string& scheme = first.where.scheme;
  if (scheme == "tcp") return fabric::find_tcp_provider();
  return fabric::find_provider(scheme.substr(address::provider_prefix.size()), first);
}

std::string_view name_of(fi_ep_type type) noexcept {
  if (type == FI_EP_DGRAM) return "FI_EP_DGRAM";
  return type == FI_EP_MSG ? "FI_EP_MSG" : "FI_EP_RDM";
}

std::string_view name_of(direct_way way) noexcept {
  if (way == direct_way::none) return "through packets";
  return way == direct_way::bodies ? "into posted buffers" : "with RMA";
}

std::string description_of(const fi_info& provider) {
  const std::string_view broken = fabric::broken_promises(provider);
  return fmt::format("{} on {}, {}, {}{}{}", provider.fabric_attr->prov_name,
                     name_of(provider.ep_attr->type), name_of(fabric::traits_of(provider).direct),
                     fabric::speaks_ip(provider) ? "at host:port" : "at a name of its own",
                     broken.empty() ? "" : "; ", broken);
}

template <class Find, class Describe>
availability availability_of(const std::string& scheme, Find find, Describe describe) try {
  const fabric::owned_info provider = find();
  return {scheme, true, describe(*provider), !fabric::speaks_ip(*provider)};
} catch (const std::system_error& failure) {
  return {scheme, false, failure.what()};
}

}  // namespace

std::unique_ptr<network> open_network(const first_use& first, environment& env,
                                      descriptor_set& wakers) {
  if (first.where.scheme == "shm") return ring::open_ring_network(env, wakers);
  if (first.where.scheme == "udp") {
    return std::make_unique<packet_network>(env, udp::open_udp_link(env, wakers));
  }
  fabric::owned_info provider = provider_for(first);
  const auto open_link = provider->ep_attr->type == FI_EP_MSG ? fabric::open_connected_link
                                                              : fabric::open_connectionless_link;
  return std::make_unique<packet_network>(env, open_link(std::move(provider), env, wakers));
}

std::vector<availability> survey() {
  std::vector<availability> result{
      {"shm", true, "weft's own ring, for one user on one host", true},
      availability_of("tcp", fabric::find_tcp_provider,
                      [](const fi_info& provider) {
                        return fmt::format("libfabric's {} provider",
                                           provider.fabric_attr->prov_name);
                      }),
      {"udp", true, "the kernel's UDP sockets, made reliable by weft"}};
  if (libfabric_version().empty()) return result;
  for (const std::string& name : fabric::provider_names()) {
    result.push_back(availability_of(
        fmt::format("{}{}", address::provider_prefix, name),
        [&] { return fabric::describe_provider(name); }, description_of));
  }
  return result;
}

std::string libfabric_version() try {
  const std::uint32_t version = fabric::library::get().version();
  return fmt::format("{}.{}", FI_MAJOR(version), FI_MINOR(version));
} catch (const std::system_error&) {
  return {};
}

unsigned wire_version() noexcept { return current_wire_version; }

}  // namespace weft::transport
