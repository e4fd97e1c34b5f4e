#include <iostream>

#include <asio.hpp>

#include <weft/weft.hpp>

namespace {

using asio::use_awaitable;

asio::awaitable<void> hello(weft::engine& engine) {
  const weft::listener listener = engine.listen("tcp://127.0.0.1:0");
  const weft::peer client = co_await engine.async_connect(listener.address(), use_awaitable);
  const weft::peer server = co_await listener.async_accept(use_awaitable);

  co_await client.async_send(7, asio::buffer("hello", 5), use_awaitable);
  const weft::message got = co_await server.async_receive(weft::any_tag, use_awaitable);
  std::cout << got.text() << " on tag " << got.tag() << '\n';
}

}  // namespace

int main() {
  asio::io_context io;
  weft::engine engine{io.get_executor()};
  auto done = asio::co_spawn(io, hello(engine), asio::use_future);
  io.run();
  done.get();
}
