#pragma once

#include <optional>
#include <string>

#include "library.hpp"
#include "links/link.hpp"
#include "posix/socket_address.hpp"

namespace weft::transport::fabric {

/// Whether the provider's endpoints are named by IP address and port.
[[nodiscard]] bool speaks_ip(const fi_info& provider) noexcept;

/// What a provider calls an endpoint: a socket address, or bytes that only it understands.
class endpoint_name {
 public:
  /// The first two throw `std::system_error`. The host of an address must be numeric.
  [[nodiscard]] static endpoint_name of(fid& bound, const fi_info& provider);
  [[nodiscard]] static endpoint_name from(const address& where);
  [[nodiscard]] address to_address(std::string scheme) const;

  /// Reads untrusted bytes as a name of the same kind as this one. Nothing if they are none.
  [[nodiscard]] std::optional<endpoint_name> sibling(const return_address& claimed) const;

  /// Zeros follow the name.
  [[nodiscard]] const return_address& bytes() const noexcept { return bytes_; }
  /// Only of a provider that speaks IP.
  [[nodiscard]] socket_address as_socket_address() const noexcept;

 private:
  enum class form : std::uint8_t { socket, text, opaque };

  return_address bytes_{};
  std::size_t size_ = 0;
  form form_ = form::opaque;
};

}  // namespace weft::transport::fabric
