#include "route_probe.hpp"

#include <cerrno>
#include <cstdint>

namespace weft::transport {
namespace {

int socket_option(const descriptor& socket, int level, int name) noexcept {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(socket.get(), level, name, &value, &size);
  return value;
}

}  // namespace

route_probe::route_probe(const socket_address& remote, std::optional<socket_address> from)
    : socket_{remote.datagram_socket()}, remote_{remote} {
  if (from) {
    from->set_port(0);
    checked(bind(socket_.get(), from->data(), from->size()), "no route");
  }
  checked(connect(socket_.get(), remote.data(), remote.size()), "no route");
}

socket_address route_probe::source() const {
  socket_address local = socket_address::of(socket_);
  local.set_port(0);
  return local;
}

std::size_t route_probe::datagram_limit() const noexcept {
  // A socket keeps the route that it found when it last connected.
  if (connect(socket_.get(), remote_.data(), remote_.size()) != 0) return SIZE_MAX;
  constexpr int udp_header = 8;
  const int payload = remote_.is_ipv6() ? socket_option(socket_, IPPROTO_IPV6, IPV6_MTU) - 40
                                        : socket_option(socket_, IPPROTO_IP, IP_MTU) - 20;
  return static_cast<std::size_t>(std::max(payload - udp_header, 0));
}

void route_probe::knock() const noexcept { send(socket_.get(), nullptr, 0, 0); }

bool route_probe::refused() const noexcept {
  return socket_option(socket_, SOL_SOCKET, SO_ERROR) == ECONNREFUSED;
}

}  // namespace weft::transport
