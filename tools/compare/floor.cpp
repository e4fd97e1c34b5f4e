// What the machine allows with no tags, matching, reliability or event loop: a polled ring of bytes
// in shared memory, or a polled socket. It is one plain implementation, and no proof of a limit.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

#include "process_pair.hpp"
#include "workload.hpp"

namespace weft::compare::with_nothing {
namespace {

/// Makes a link of a stream of bytes, which takes each window in one piece.
template <class Stream>
struct whole_windows : Stream {
  using Stream::Stream;

  void send_window(const std::byte* data, std::size_t size, std::size_t count) {
    this->send(data, size * count);
  }
  void receive_window(std::byte* data, std::size_t size, std::size_t count) {
    this->receive(data, size * count);
  }
};

/// Each record starts on a cache line with its own length, so a small message costs one transfer.
struct ring {
  static constexpr std::size_t capacity = 1 << 20;
  static constexpr std::size_t chunk = 16 << 10;
  static constexpr std::size_t line = tool::cache_line;
  static constexpr std::size_t header = sizeof(std::uint64_t);

  static std::size_t record_bytes(std::size_t size) {
    return (header + size + line - 1) / line * line;
  }
  std::byte* record_at(std::uint64_t position) { return bytes.data() + position % capacity; }
  std::atomic_ref<std::uint64_t> length_at(std::uint64_t position) {
    return std::atomic_ref{*reinterpret_cast<std::uint64_t*>(record_at(position))};
  }

  alignas(line) std::atomic<std::uint64_t> consumed;
  alignas(line) std::array<std::byte, capacity + chunk + 2 * line> bytes;
};

using ring_pair = std::array<ring, 2>;

auto map_shared_rings() {
  void* mapped =
      mmap(nullptr, sizeof(ring_pair), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::system_error{errno, std::system_category(), "mmap"};
  const auto unmap = [](ring_pair* rings) { munmap(rings, sizeof *rings); };
  return std::unique_ptr<ring_pair, decltype(unmap)>{static_cast<ring_pair*>(mapped)};
}

class ring_stream {
 public:
  ring_stream(ring& out, ring& in) noexcept : out_{&out}, in_{&in} {}

  void send(const std::byte* data, std::size_t size) {
    for (std::size_t at = 0; at < size; at += ring::chunk) {
      const std::size_t piece = std::min(size - at, ring::chunk);
      const std::uint64_t next = written_ + ring::record_bytes(piece);
      while (next + ring::line > writable_) {
        writable_ = out_->consumed.load(std::memory_order_acquire) + ring::capacity;
      }
      std::memcpy(out_->record_at(written_) + ring::header, data + at, piece);
      out_->length_at(next).store(0, std::memory_order_relaxed);
      out_->length_at(written_).store(piece, std::memory_order_release);
      written_ = next;
    }
  }

  void receive(std::byte* data, std::size_t size) {
    for (std::size_t at = 0; at < size;) {
      const std::size_t piece = in_->length_at(read_).load(std::memory_order_acquire);
      if (piece == 0) continue;
      std::memcpy(data + at, in_->record_at(read_) + ring::header, piece);
      at += piece;
      read_ += ring::record_bytes(piece);
      if (read_ - reported_ < ring::capacity / 8) continue;
      reported_ = read_;
      in_->consumed.store(reported_, std::memory_order_release);
    }
  }

 private:
  ring* out_;
  ring* in_;
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
  std::uint64_t writable_ = ring::capacity;
  std::uint64_t reported_ = 0;
};

class socket_stream {
 public:
  socket_stream(const process_pair& pair, bool tcp)
      : socket_{socket(AF_INET, tcp ? SOCK_STREAM : SOCK_DGRAM, 0), "socket"} {
    sockaddr_in mine{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof mine;
    checked(bind(socket_.get(), reinterpret_cast<sockaddr*>(&mine), size), "bind");
    checked(getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&mine), &size), "getsockname");
    const bool accepts = tcp && !pair.client();
    if (accepts) checked(listen(socket_.get(), 1), "listen");
    const std::string theirs = pair.trade({reinterpret_cast<char*>(&mine), size});
    if (accepts) {
      socket_ = descriptor{accept(socket_.get(), nullptr, nullptr), "accept"};
    } else {
      checked(connect(socket_.get(), reinterpret_cast<const sockaddr*>(theirs.data()), size),
              "connect");
    }
    const int on = 1;
    if (tcp) {
      checked(setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
    }
  }

  void send(const std::byte* data, std::size_t size) const {
    for (std::size_t at = 0; at < size;) {
      at += moved(::send(socket_.get(), data + at, size - at, MSG_DONTWAIT));
    }
  }
  void receive(std::byte* data, std::size_t size) const {
    for (std::size_t at = 0; at < size;) {
      at += moved(recv(socket_.get(), data + at, size - at, MSG_DONTWAIT));
    }
  }

 private:
  static std::size_t moved(ssize_t result) {
    if (result > 0) return static_cast<std::size_t>(result);
    if (result == 0) throw std::runtime_error{"the other process closed the socket"};
    if (errno != EAGAIN) throw std::system_error{errno, std::system_category(), "the socket"};
    return 0;
  }

  descriptor socket_;
};

void take_part(const workload& work) {
  constexpr std::size_t largest_datagram_bytes = 1472;
  if (work.transport == "udp" && (work.stream || work.size > largest_datagram_bytes)) {
    throw std::invalid_argument{"bare UDP cannot carry this reliably"};
  }
  const auto rings = map_shared_rings();
  const process_pair pair;
  if (work.transport == "shm") {
    whole_windows<ring_stream> link{rings->at(pair.client() ? 1 : 0),
                                    rings->at(pair.client() ? 0 : 1)};
    run(link, pair.client(), work, "floor");
  } else {
    whole_windows<socket_stream> link{pair, work.transport == "tcp"};
    run(link, pair.client(), work, "floor");
  }
  pair.join();
}

}  // namespace
}  // namespace weft::compare::with_nothing

int main(int count, char** arguments) {
  return weft::compare::run_program(count, arguments, weft::compare::with_nothing::take_part);
}
