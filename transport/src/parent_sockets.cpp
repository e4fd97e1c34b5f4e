#include "parent_sockets.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace weft::transport {
namespace {

// One bit for each descriptor up to the kernel's default fs.nr_open. A child can take no lock.
constexpr int most_sockets = 1 << 20;
constinit std::array<std::atomic<std::uint64_t>, most_sockets / 64> marked_sockets{};

std::atomic<std::uint64_t>& word_of(int socket) noexcept {
  return marked_sockets[static_cast<std::size_t>(socket / 64)];
}
std::uint64_t bit_of(int socket) noexcept { return std::uint64_t{1} << (socket % 64); }

void close_marked_sockets() noexcept {
  for (int first = 0; first < most_sockets; first += 64) {
    while (const std::uint64_t marks = word_of(first)) {
      const int socket = first + std::countr_zero(marks);
      forget_socket(socket);
      close(socket);
    }
  }
}

}  // namespace

int close_in_children(int socket) noexcept {
  [[maybe_unused]] static const int installed =
      pthread_atfork(nullptr, nullptr, close_marked_sockets);
  if (socket >= 0 && socket < most_sockets) word_of(socket) |= bit_of(socket);
  return socket;
}

void forget_socket(int socket) noexcept {
  if (socket >= 0 && socket < most_sockets) word_of(socket) &= ~bit_of(socket);
}

}  // namespace weft::transport
