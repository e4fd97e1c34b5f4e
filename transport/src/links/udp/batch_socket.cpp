#include "batch_socket.hpp"

#include <netinet/udp.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "posix/socket_message.hpp"

namespace weft::transport::udp {
namespace {

// The kernel grants as much of this as net.core.rmem_max and wmem_max allow.
constexpr int queue_bytes = 4 << 20;

}  // namespace

std::span<const std::byte> batch::pop_front() noexcept {
  const std::size_t size = std::min(stride, bytes.size());
  return std::exchange(bytes, bytes.subspan(size)).first(size);
}

batch_socket::batch_socket(const address& local) {
  const socket_address place = numeric(local);
  socket_ = place.datagram_socket();
  const auto set = [this](int level, int name, int value) {
    checked(setsockopt(get(), level, name, &value, sizeof value), "setsockopt");
  };
  set(SOL_SOCKET, SO_RCVBUF, queue_bytes);
  set(SOL_SOCKET, SO_SNDBUF, queue_bytes);
  set(SOL_UDP, UDP_GRO, 1);
  if (bind(get(), place.data(), place.size()) != 0) {
    throw std::system_error{socket_error(errno), local.to_string()};
  }
}

socket_address batch_socket::bound() const { return socket_address::of(socket_); }

// A batch is refused on a route that has narrowed, and on a device that cannot checksum it.
void batch_socket::send(batch datagrams, const socket_address& to) const noexcept {
  if (datagrams.bytes.size() > datagrams.stride && send_whole(datagrams, to)) return;
  while (!datagrams.bytes.empty()) {
    const auto one = datagrams.pop_front();
    sendto(get(), one.data(), one.size(), 0, to.data(), to.size());
  }
}

bool batch_socket::send_whole(batch datagrams, const socket_address& to) const noexcept {
  socket_message<std::uint16_t> outgoing{datagrams.bytes};
  outgoing.header.msg_name = const_cast<sockaddr*>(to.data());
  outgoing.header.msg_namelen = to.size();
  outgoing.attach(SOL_UDP, UDP_SEGMENT, static_cast<std::uint16_t>(datagrams.stride));
  return sendmsg(get(), &outgoing.header, 0) >= 0 || errno == EAGAIN;
}

std::optional<batch> batch_socket::receive(std::span<std::byte> space,
                                           socket_address& from) const noexcept {
  socket_message<int> incoming{space};
  incoming.header.msg_name = from.data();
  incoming.header.msg_namelen = socket_address::capacity;
  const ssize_t size = recvmsg(get(), &incoming.header, 0);
  if (size < 0) return std::nullopt;
  const int stride = incoming.attached(UDP_GRO).value_or(0);
  return batch{space.first(static_cast<std::size_t>(size)),
               static_cast<std::size_t>(stride > 0 ? stride : size)};
}

}  // namespace weft::transport::udp
