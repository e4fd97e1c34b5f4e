#pragma once

#include <cstddef>
#include <optional>

#include <weft/transport/descriptor.hpp>

#include "socket_address.hpp"

namespace weft::transport {

/// A connected UDP socket, for what only the kernel knows of the way to an address.
class route_probe {
 public:
  /// Sends nothing. Throws `std::system_error` if there is no route. A host may choose it by the
  /// address that packets leave `from`.
  explicit route_probe(const socket_address& remote, std::optional<socket_address> from = {});

  /// The address that packets leave from, with no port.
  [[nodiscard]] socket_address source() const;
  /// The largest datagram that needs no fragmenting, by all that routers have reported so far.
  [[nodiscard]] std::size_t datagram_limit() const noexcept;

  /// Sends an empty datagram. If no socket is bound there, `refused` soon holds.
  void knock() const noexcept;
  [[nodiscard]] bool refused() const noexcept;

 private:
  descriptor socket_;
  socket_address remote_;
};

}  // namespace weft::transport
