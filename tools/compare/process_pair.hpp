#pragma once

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <weft/transport/descriptor.hpp>

#include "common/pinning.hpp"
#include "common/tied_fork.hpp"

namespace weft::compare {

using transport::checked;
using transport::descriptor;

/// Forks into a client on core 0 and a server on core 1. The server dies with the client.
class process_pair {
 public:
  process_pair() {
    std::array<int, 2> numbers{};
    checked(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, numbers.data()), "socketpair");
    descriptor clients_end{numbers[0], "socketpair"};
    descriptor servers_end{numbers[1], "socketpair"};
    server_ = tool::tied_fork();
    socket_ = std::move(client() ? clients_end : servers_end);
    tool::pin_to_core(client() ? 0 : 1);
  }

  [[nodiscard]] bool client() const noexcept { return server_ != 0; }

  /// Gives the other process an address, and returns what it gave.
  [[nodiscard]] std::string trade(std::string_view mine) const {
    std::string theirs(4096, '\0');
    const bool sent = send(socket_.get(), mine.data(), mine.size(), MSG_NOSIGNAL) >= 0;
    const ssize_t size = sent ? read(socket_.get(), theirs.data(), theirs.size()) : 0;
    if (size <= 0) throw std::runtime_error{"the other process is gone"};
    theirs.resize(static_cast<std::size_t>(size));
    return theirs;
  }

  /// Returns once both have got here.
  void meet() const { static_cast<void>(trade("here")); }

  /// In the client, waits for the server, and throws if that failed.
  void join() const {
    int status = 0;
    if (client()) checked(waitpid(server_, &status, 0), "waitpid");
    if (status != 0) throw std::runtime_error{"the server failed"};
  }

 private:
  pid_t server_ = 0;
  descriptor socket_;
};

}  // namespace weft::compare
