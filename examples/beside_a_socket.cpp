// weft and an ordinary TCP socket on one thread: a gateway takes lines from the socket, has a
// worker shout them over weft, and writes back the result. All three share a process here, so that
// it runs by itself.
#include <cctype>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read.hpp>
#include <asio/read_until.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>
#include <asio/write.hpp>

#include <weft/weft.hpp>

namespace {

using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;

constexpr std::uint64_t line_tag = 1;
constexpr std::size_t longest_line = 4096;

// Speaks only weft.
awaitable<void> worker(weft::listener port) {
  const weft::peer client = co_await port.async_accept(use_awaitable);
  for (;;) {
    const weft::message line = co_await client.async_receive(line_tag, use_awaitable);
    std::string loud{line.text()};
    for (char& each : loud)
      each = static_cast<char>(std::toupper(static_cast<unsigned char>(each)));
    co_await client.async_send(line_tag, asio::buffer(loud), use_awaitable);
  }
}

// Speaks both, with the same buffers, tokens and errors.
awaitable<void> gateway(tcp::acceptor door, weft::engine& engine, std::string worker_address) {
  const weft::peer shouter = co_await engine.async_connect(worker_address, use_awaitable);
  tcp::socket socket = co_await door.async_accept(use_awaitable);
  for (std::string unread;;) {
    const std::size_t size = co_await asio::async_read_until(
        socket, asio::dynamic_buffer(unread, longest_line), '\n', use_awaitable);
    co_await shouter.async_send(line_tag, asio::buffer(unread, size), use_awaitable);
    unread.erase(0, size);
    const weft::message loud = co_await shouter.async_receive(line_tag, use_awaitable);
    co_await asio::async_write(socket, asio::buffer(loud.text()), use_awaitable);
  }
}

// Speaks only TCP.
awaitable<std::string> visitor(tcp::endpoint door, std::string lines) {
  tcp::socket socket{co_await asio::this_coro::executor};
  co_await socket.async_connect(door, use_awaitable);
  co_await asio::async_write(socket, asio::buffer(lines), use_awaitable);
  co_await asio::async_read(socket, asio::buffer(lines), use_awaitable);
  co_return lines;
}

// The visitor's leaving ends the gateway, whose peer then closes and ends the worker.
void rethrow_unless_eof(const std::exception_ptr& failure) try {
  if (failure) std::rethrow_exception(failure);
} catch (const std::system_error& ended) {
  if (ended.code() != asio::error::eof) throw;
}

}  // namespace

int main() try {
  asio::io_context io{1};
  weft::engine engine{io.get_executor()};
  weft::listener port = engine.listen("shm://");
  tcp::acceptor door{io, {asio::ip::address_v4::loopback(), 0}};

  auto heard = asio::co_spawn(io, visitor(door.local_endpoint(), "warp\nweft\n"), asio::use_future);
  asio::co_spawn(io, gateway(std::move(door), engine, port.address()), rethrow_unless_eof);
  asio::co_spawn(io, worker(std::move(port)), rethrow_unless_eof);
  io.run();

  const std::string loud = heard.get();
  if (loud != "WARP\nWEFT\n") throw std::runtime_error{"a wrong answer"};
  std::cout << loud;
} catch (const std::exception& failure) {
  std::cerr << "beside_a_socket: " << failure.what() << '\n';
  return 1;
}
