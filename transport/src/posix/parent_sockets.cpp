#include <pthread.h>
#include <unistd.h>

#include <bit>

#include <weft/transport/parent_sockets.hpp>

namespace weft::transport {
namespace {

void close_marked_sockets() noexcept {
  for (int first = 0; std::atomic<std::uint64_t>& word : parent_sockets) {
    while (const std::uint64_t marks = word) {
      const int socket = first + std::countr_zero(marks);
      forget_socket(socket);
      close(socket);
    }
    first += 64;
  }
}

}  // namespace

int close_in_children(int socket) noexcept {
  [[maybe_unused]] static const int installed =
      pthread_atfork(nullptr, nullptr, close_marked_sockets);
  mark_socket(socket, true);
  return socket;
}

}  // namespace weft::transport
