// Which of this host's addresses a rank listens on.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <asio/ip/address.hpp>

namespace weft::detail {

struct interface_address {
  std::string name;
  asio::ip::address host;
  unsigned prefix_bits = 0;
};

/// Of the interfaces that are running, IPv4 first. Link-local IPv6 addresses are left out, since
/// they mean nothing to another host. Throws `std::system_error`.
[[nodiscard]] std::vector<interface_address> local_addresses();

/// The interface of the IPv4 default route with the least metric. Empty if there is none.
[[nodiscard]] std::string default_route_interface();

/// The first candidate that has the name, or is in the subnet, that `wanted` gives. Throws
/// `std::system_error`, with an error that lists the candidates.
[[nodiscard]] asio::ip::address named_address(std::string_view wanted,
                                              const std::vector<interface_address>& candidates);

/// The first candidate on `preferred`, or else the first beyond loopback, or else loopback.
[[nodiscard]] asio::ip::address default_address(std::string_view preferred,
                                                const std::vector<interface_address>& candidates);

}  // namespace weft::detail
