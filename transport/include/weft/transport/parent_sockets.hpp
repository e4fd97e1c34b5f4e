// A forked child would hold copies of its parent's sockets. A port would then stay taken after its
// listener has closed, and peers would not see the parent die. So the child closes them at once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace weft::transport {

/// One bit for each descriptor up to the kernel's default fs.nr_open. A child can take no lock.
inline std::array<std::atomic<std::uint64_t>, (1 << 20) / 64> parent_sockets{};

inline void mark_socket(int socket, bool marked) noexcept {
  const auto number = static_cast<unsigned>(socket);
  if (number / 64 >= parent_sockets.size()) return;
  const std::uint64_t bit = std::uint64_t{1} << (number % 64);
  marked ? parent_sockets[number / 64] |= bit : parent_sockets[number / 64] &= ~bit;
}

/// Returns `socket`, which a forked child will not have. It may be the -1 of a failed call.
int close_in_children(int socket) noexcept;
/// Comes before closing any descriptor that may have been such a socket.
inline void forget_socket(int socket) noexcept { mark_socket(socket, false); }

}  // namespace weft::transport
