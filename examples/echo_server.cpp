// A server for any number of clients. On SIGTERM or SIGINT it takes no more requests, answers those
// that it has taken, and exits when its clients have the answers. Try it with echo_client.
#include <chrono>
#include <csignal>
#include <exception>
#include <iostream>
#include <list>
#include <string>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/cancellation_signal.hpp>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/redirect_error.hpp>
#include <asio/signal_set.hpp>
#include <asio/use_awaitable.hpp>

#include <weft/weft.hpp>

namespace {

using asio::awaitable;
using asio::use_awaitable;
using namespace std::chrono_literals;

class echo_server {
 public:
  explicit echo_server(weft::listener port) : port_{std::move(port)} {}

  awaitable<void> accept_clients() {
    while (!stopping_) {
      std::error_code error;
      weft::peer client = co_await port_.async_accept(asio::redirect_error(use_awaitable, error));
      if (error) break;
      asio::co_spawn(port_.get_executor(), serve(std::move(client)), asio::detached);
    }
  }

  void stop() {
    stopping_ = true;
    port_.close();
    for (asio::cancellation_signal& each : receives_) each.emit(asio::cancellation_type::total);
  }

  [[nodiscard]] std::size_t answered() const { return answered_; }

 private:
  // Only the receive is cancelled. That consumes nothing, so every request taken gets its answer.
  awaitable<void> serve(weft::peer client) {
    const auto receive = receives_.emplace(receives_.end());
    try {
      while (!stopping_) {
        const weft::message request = co_await client.async_receive(
            weft::any_tag, asio::bind_cancellation_slot(receive->slot(), use_awaitable));
        // Without the timeout, a client that never reads could hold up the stop for ever.
        co_await client.async_send(request.tag(), asio::buffer(request.text()),
                                   weft::timeout(30s, use_awaitable));
        ++answered_;
      }
    } catch (const std::system_error& ended) {
      if (ended.code() != asio::error::eof && !stopping_) {
        std::cerr << "dropped a client: " << ended.code().message() << '\n';
      }
    }
    receives_.erase(receive);
  }  // Dropping the last handle closes the peer, after what was sent has arrived.

  weft::listener port_;
  std::list<asio::cancellation_signal> receives_;
  bool stopping_ = false;
  std::size_t answered_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  asio::io_context io{1};
  weft::engine engine{io.get_executor()};
  weft::listener port = engine.listen(argc > 1 ? argv[1] : "tcp://127.0.0.1:0");
  const std::string address = port.address();
  echo_server server{std::move(port)};

  asio::signal_set signals{io, SIGINT, SIGTERM};
  signals.async_wait([&](std::error_code /*error*/, int /*signal*/) {
    signals.clear();  // A second signal kills.
    server.stop();
  });
  asio::co_spawn(io, server.accept_clients(), asio::detached);
  std::cout << address << '\n' << std::flush;

  io.run();  // Returns when the last peer has closed. Stopping it sooner would lose answers.
  std::cout << server.answered() << " requests answered\n";
} catch (const std::exception& failure) {
  std::cerr << "echo_server: " << failure.what() << '\n';
  return 1;
}
