#pragma once

#include <cstddef>

#include <weft/transport/descriptor.hpp>

#include "socket_address.hpp"

namespace weft::transport {

/// A connected UDP socket, for what only the kernel knows of the way to an address.
class route_probe {
 public:
  /// Sends nothing. Throws `std::system_error` if there is no route.
  explicit route_probe(const socket_address& remote);

  /// The address that packets leave from, with no port.
  [[nodiscard]] socket_address source() const;
  /// The largest datagram that needs no fragmenting.
  [[nodiscard]] std::size_t datagram_limit() const;

  /// Sends an empty datagram. If no socket is bound there, `refused` soon holds.
  void knock() const noexcept;
  [[nodiscard]] bool refused() const noexcept;

 private:
  descriptor socket_;
  bool ipv6_;
};

}  // namespace weft::transport
