#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <optional>
#include <system_error>

#include <weft/transport/address.hpp>
#include <weft/transport/descriptor.hpp>

namespace weft::transport {

/// An IPv4 or IPv6 address and port, as the kernel and libfabric take it.
class socket_address {
 public:
  /// Nothing unless the host is numeric.
  [[nodiscard]] static std::optional<socket_address> from(const address& numeric);
  /// Where a socket is bound. Throws `std::system_error`.
  [[nodiscard]] static socket_address of(const descriptor& socket);
  [[nodiscard]] address to_address(std::string scheme) const;

  /// A new UDP socket of this family, which does not block. Throws `std::system_error`.
  [[nodiscard]] descriptor datagram_socket() const;

  [[nodiscard]] bool is_ipv6() const noexcept { return storage_.sin6_family == AF_INET6; }
  [[nodiscard]] bool is_loopback() const noexcept;

  void set_port(std::uint16_t port) noexcept { storage_.sin6_port = htons(port); }

  [[nodiscard]] sockaddr* data() noexcept { return reinterpret_cast<sockaddr*>(&storage_); }
  [[nodiscard]] const sockaddr* data() const noexcept {
    return reinterpret_cast<const sockaddr*>(&storage_);
  }
  [[nodiscard]] socklen_t size() const noexcept {
    return is_ipv6() ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  }
  static constexpr socklen_t capacity = sizeof(sockaddr_in6);

 private:
  sockaddr_in6 storage_{};  // The larger of the two. Both start with the family and the port.
};

/// Throws `std::system_error` unless the host is numeric.
[[nodiscard]] socket_address numeric(const address& where);

/// weft's own error for an `errno` of `bind` or `connect`, if it has one.
[[nodiscard]] std::error_code socket_error(int number) noexcept;

}  // namespace weft::transport
