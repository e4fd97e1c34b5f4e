#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <weft/transport/descriptor.hpp>

#include "posix/socket_address.hpp"

namespace weft::transport::udp {

/// The most that one batch holds: what the kernel takes for one datagram, before it cuts it up.
inline constexpr std::size_t batch_bytes = 65'507;
inline constexpr std::size_t batch_datagrams = 64;

/// Datagrams that lie end to end. Each has `stride` bytes, but the last may have fewer.
struct batch {
  [[nodiscard]] std::span<const std::byte> pop_front() noexcept;

  std::span<const std::byte> bytes;
  std::size_t stride = 0;
};

/// A UDP socket that moves a whole batch with one system call. The batch crosses the kernel's stack
/// in one piece, and is cut into its datagrams by the device or just before it (see udp(7) on
/// UDP_SEGMENT and UDP_GRO).
class batch_socket {
 public:
  /// Throws `std::system_error`.
  explicit batch_socket(const address& local);

  [[nodiscard]] int get() const noexcept { return socket_.get(); }
  [[nodiscard]] socket_address bound() const;

  /// What the kernel has no room for is lost, as it would be in any other full queue.
  void send(batch datagrams, const socket_address& to) const noexcept;
  /// Nothing if none waits. `space` must hold any datagram.
  [[nodiscard]] std::optional<batch> receive(std::span<std::byte> space,
                                             socket_address& from) const noexcept;

 private:
  [[nodiscard]] bool send_whole(batch datagrams, const socket_address& to) const noexcept;

  descriptor socket_;
};

}  // namespace weft::transport::udp
