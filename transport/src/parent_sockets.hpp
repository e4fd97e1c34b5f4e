// A forked child would hold copies of its parent's sockets. A port would then stay taken after its
// listener has closed, and peers would not see the parent die. So the child closes them at once.
#pragma once

namespace weft::transport {

/// Returns `socket`, which a forked child will not have. It may be the -1 of a failed call.
int close_in_children(int socket) noexcept;
/// Comes before closing any descriptor that may have been such a socket.
void forget_socket(int socket) noexcept;

}  // namespace weft::transport
