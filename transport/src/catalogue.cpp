#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/transport/catalogue.hpp>

#include "fabric/connected_link.hpp"
#include "fabric/connectionless_link.hpp"
#include "fabric/provider.hpp"
#include "packet_network.hpp"
#include "ring/ring_network.hpp"

namespace weft::transport {
namespace {

struct fabric_transport {
  std::string_view scheme;
  fabric::owned_info (*find_provider)();
  std::unique_ptr<link> (*open_link)(fabric::owned_info, environment&, descriptor_set&);
};

constexpr std::array fabric_transports{
    fabric_transport{"tcp", fabric::find_tcp_provider, fabric::open_connected_link},
    fabric_transport{"udp", fabric::find_udp_provider, fabric::open_connectionless_link},
};

}  // namespace

std::unique_ptr<network> open_network(const first_use& first, environment& shared,
                                      descriptor_set& wakers) {
  const std::string& scheme = first.where.scheme;
  if (scheme == "shm") return ring::open_ring_network(shared, wakers);
  const auto* known = std::ranges::find(fabric_transports, scheme, &fabric_transport::scheme);
  if (known == fabric_transports.end()) {
    throw std::system_error{errc::unknown_transport, quoted(scheme)};
  }
  return std::make_unique<packet_network>(shared,
                                          known->open_link(known->find_provider(), shared, wakers));
}

std::vector<availability> survey() {
  std::vector<availability> result{{"shm", true, "weft's own ring, for one user on one host"}};
  for (const fabric_transport& each : fabric_transports) {
    availability& entry = result.emplace_back(std::string{each.scheme});
    try {
      const fabric::owned_info provider = each.find_provider();
      entry.usable = true;
      entry.detail = fmt::format("libfabric's {} provider", provider->fabric_attr->prov_name);
    } catch (const std::system_error& failure) {
      entry.detail = failure.what();
    }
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
