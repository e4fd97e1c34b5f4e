// A key-value service and a client of it. They share a process here, so that it runs by itself.
#include <chrono>
#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/redirect_error.hpp>
#include <asio/use_awaitable.hpp>
#include <fmt/format.h>

#include <weft/weft.hpp>

namespace {

using asio::awaitable;
using asio::use_awaitable;
using namespace std::chrono_literals;

// What both sides know.

struct entry {
  std::string value;
  std::uint64_t version = 0;
};

/// Takes a key, with the value as the body. Gives the new version.
constexpr weft::method<std::string, std::uint64_t> put{1};
constexpr weft::method<std::string, std::optional<entry>> get{2};
constexpr weft::method<std::string, void> erase{3};

// The server.

constexpr std::size_t largest_value_bytes = 1 << 20;

awaitable<void> serve_one_client(weft::listener port) {
  std::map<std::string, entry> entries;
  std::uint64_t version = 0;
  weft::call_server server;

  server.handle(put, [&](std::string key, weft::call_context& call) -> awaitable<std::uint64_t> {
    // A large body has not moved yet, so refusing it costs nothing.
    if (!call.body || call.body->size() > largest_value_bytes) {
      throw std::length_error{"put takes a value of up to 1 MiB"};
    }
    std::string value(call.body->size(), '\0');
    co_await call.body->async_read(asio::buffer(value), use_awaitable);
    entries[key] = {std::move(value), ++version};
    co_return version;
  });
  server.handle(get, [&](std::string key) -> awaitable<std::optional<entry>> {
    const auto found = entries.find(key);
    if (found == entries.end()) co_return std::nullopt;
    co_return found->second;
  });
  server.handle(erase, [&](std::string key) -> awaitable<void> {
    entries.erase(key);
    co_return;
  });

  // For many clients, accept in a loop and pass `asio::detached` here.
  const weft::peer client = co_await port.async_accept(use_awaitable);
  co_await server.async_serve(client, use_awaitable);
}

// The client.

void expect(bool holds) {
  if (!holds) throw std::runtime_error{"the store gave a wrong answer"};
}

awaitable<void> use_store(weft::engine& engine, std::string address) {
  const weft::peer server = co_await engine.async_connect(address, use_awaitable);
  const weft::caller store{server};

  const std::string color = "indigo";
  const std::uint64_t version =
      co_await store.async_call(put, "color", {.body = asio::buffer(color)}, use_awaitable);
  auto found = co_await store.async_call(get, "color", weft::timeout(1min, use_awaitable));
  expect(found && found->value == color && found->version == version);
  fmt::print("color is {}\n", found->value);

  const std::string film(8 * largest_value_bytes, 'f');
  std::string why;
  std::error_code error;
  co_await store.async_call(put, "film", {.body = asio::buffer(film), .failure_text = &why},
                            asio::redirect_error(use_awaitable, error));
  expect(error == weft::call_errc::handler_failed);
  fmt::print("the film was refused: {}\n", why);

  co_await store.async_call(erase, "color", use_awaitable);
  found = co_await store.async_call(get, "color", use_awaitable);
  expect(!found);
}

void rethrow(const std::exception_ptr& failure) {
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

int main() try {
  asio::io_context io{1};
  weft::engine serving{io.get_executor()};
  weft::engine calling{io.get_executor()};
  weft::listener port = serving.listen("tcp://127.0.0.1:0");
  asio::co_spawn(io, use_store(calling, port.address()), rethrow);
  asio::co_spawn(io, serve_one_client(std::move(port)), rethrow);
  io.run();
} catch (const std::exception& failure) {
  fmt::print(stderr, "key_value: {}\n", failure.what());
  return 1;
}
