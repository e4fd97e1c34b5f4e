// A user's program. It checks what must be one object on both sides of the library's boundary.

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include <asio.hpp>
#include <fmt/format.h>

#include <weft/value_format.hpp>
#include <weft/weft.hpp>

#include "point.hpp"

struct impostor {
  int x = 0;
};

template <>
struct weft::pack_traits<impostor> : weft::pack_traits<point> {};

namespace {

using asio::use_awaitable;
using strand = asio::strand<asio::io_context::executor_type>;

void expect(bool holds, const char* what) {
  if (!holds) throw std::runtime_error{what};
}

asio::awaitable<void> exchange(weft::engine& engine, strand home) {
  const weft::listener listener = engine.listen("tcp://127.0.0.1:0");
  const weft::peer client = co_await engine.async_connect(listener.address(), use_awaitable);
  const weft::peer server = co_await listener.async_accept(use_awaitable);
  expect(home.running_in_this_thread(), "a handler runs in its strand");
  expect(server.get_executor() == asio::any_io_executor{home}, "the executor is the same");

  const weft::pack_buffer sent = packed_point(3, 4);
  co_await client.async_send(1, asio::buffer(sent.bytes().data(), sent.bytes_used()),
                             use_awaitable);
  const point got = co_await server.async_receive_value<point>(1, use_awaitable);
  expect(got.x == 3 && got.y == 4, "a named type is one type in every object");
  expect(weft::register_type<impostor>() == weft::pack_errc::type_clash, "another type clashes");

  co_await client.async_send_value(2, 42, use_awaitable);
  const weft::value number = co_await server.async_receive_value<weft::value>(2, use_awaitable);
  expect(fmt::format("{}", number) == to_string(weft::value{42}), "fmt prints a value");

  std::error_code error;
  auto or_error = asio::redirect_error(use_awaitable, error);
  co_await engine.async_connect("pigeon://127.0.0.1:1", or_error);
  expect(error == weft::errc::unknown_transport, "weft's errors compare equal");

  co_await client.async_close(use_awaitable);
  co_await server.async_receive(weft::any_tag, or_error);
  expect(error == asio::error::eof, "Asio's errors compare equal");
}

}  // namespace

int main() {
  asio::io_context io;
  const strand home = asio::make_strand(io);
  weft::engine engine{home};
  auto done = asio::co_spawn(home, exchange(engine, home), asio::use_future);
  io.run();
  done.get();
  fmt::print("weft {} works\n", weft::info().version);
}
