// The transports of a real machine.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <weft/transport/descriptor.hpp>
#include <weft/transport/network.hpp>

namespace weft::transport {

/// Opens the network for the scheme of `first`, which adds the descriptors that it sleeps on to
/// `wakers`. Throws `std::system_error`.
[[nodiscard]] std::unique_ptr<network> open_network(const first_use& first, environment& env,
                                                    descriptor_set& wakers);

struct availability {
  std::string scheme;
  bool usable = false;
  std::string detail;  ///< What carries it, or why it cannot be used.
  bool named = false;  ///< Its addresses have no host and port.
};

[[nodiscard]] std::vector<availability> survey();

/// Of the libfabric that this process loads. Empty if it cannot be loaded.
[[nodiscard]] std::string libfabric_version();

[[nodiscard]] unsigned wire_version() noexcept;

}  // namespace weft::transport
