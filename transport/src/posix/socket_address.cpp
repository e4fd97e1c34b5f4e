#include "socket_address.hpp"

#include <netdb.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <new>

#include <weft/error.hpp>

namespace weft::transport {

std::optional<socket_address> socket_address::from(const address& numeric) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST;
  addrinfo* found = nullptr;
  const int status = getaddrinfo(numeric.host.c_str(), nullptr, &hints, &found);
  if (status == EAI_MEMORY) throw std::bad_alloc{};
  if (status != 0) return std::nullopt;
  socket_address result;
  std::memcpy(&result.storage_, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  result.set_port(numeric.port);
  return result;
}

socket_address socket_address::of(const descriptor& socket) {
  socket_address local;
  socklen_t size = capacity;
  checked(getsockname(socket.get(), local.data(), &size), "getsockname");
  return local;
}

descriptor socket_address::datagram_socket() const {
  return {
      close_in_children(socket(data()->sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      "socket"};
}

address socket_address::to_address(std::string scheme) const {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(data(), size(), host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return {std::move(scheme), host.data(), ntohs(storage_.sin6_port)};
}

bool socket_address::is_loopback() const noexcept {
  if (is_ipv6()) {
    const in6_addr& host = storage_.sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(&host) ||
           (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr[12] == IN_LOOPBACKNET);
  }
  sockaddr_in ipv4{};
  std::memcpy(&ipv4, &storage_, sizeof ipv4);
  return ntohl(ipv4.sin_addr.s_addr) >> 24U == IN_LOOPBACKNET;
}

socket_address numeric(const address& where) {
  const auto result = socket_address::from(where);
  if (!result) throw std::system_error{errc::bad_address, where.to_string()};
  return *result;
}

std::error_code socket_error(int number) noexcept {
  switch (number) {
    case ECONNREFUSED:
      return errc::connection_refused;
    case EADDRINUSE:
      return errc::address_in_use;
    case EADDRNOTAVAIL:
      return errc::address_not_local;
    default:
      return {number, std::system_category()};
  }
}

}  // namespace weft::transport
