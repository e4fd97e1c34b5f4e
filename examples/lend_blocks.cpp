// A cache lends blocks to a consumer, and takes them back when the consumer is done or too late.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <vector>

#include <asio.hpp>

#include <weft/weft.hpp>

namespace {

using asio::use_awaitable;
using namespace std::chrono_literals;

constexpr std::size_t block_bytes = 64 << 10;
constexpr std::uint64_t handle_tag = 1;
constexpr std::uint64_t done_tag = 2;
constexpr std::uint64_t reused_tag = 3;

asio::awaitable<void> lend(weft::region& cache, weft::peer consumer,
                           std::chrono::nanoseconds lease) {
  const std::vector<weft::extent> blocks{{3 * block_bytes, block_bytes},
                                         {9 * block_bytes, block_bytes}};
  std::ranges::fill(cache.bytes(), std::byte{'c'});
  const weft::grant grant = cache.grant(consumer, weft::access::read, blocks);
  co_await consumer.async_send(handle_tag, asio::buffer(grant.handle().bytes), use_awaitable);

  std::error_code late;
  co_await consumer.async_receive(done_tag,
                                  weft::timeout(lease, redirect_error(use_awaitable, late)));
  co_await grant.async_revoke(use_awaitable);
  std::cout << (late ? "the lease ran out\n" : "the consumer is done\n");

  std::ranges::fill(cache.bytes(), std::byte{'x'});  // Nobody can see this through the old handle.
  co_await consumer.async_send(reused_tag, asio::const_buffer{}, use_awaitable);
}

asio::awaitable<void> run_cache(weft::engine& engine, weft::listener listener) {
  weft::region cache = engine.allocate(16 * block_bytes);
  const weft::peer consumer = co_await listener.async_accept(use_awaitable);
  co_await lend(cache, consumer, 1min);
  co_await lend(cache, consumer, 10ms);
  co_await consumer.async_wait_closed(use_awaitable);
}

asio::awaitable<void> run_consumer(weft::engine& engine, std::string address) {
  const weft::peer cache = co_await engine.async_connect(address, use_awaitable);
  weft::remote_handle blocks;
  co_await cache.async_receive(handle_tag, asio::buffer(blocks.bytes), use_awaitable);
  std::vector<char> copy(blocks.size());
  co_await cache.async_read(blocks, blocks.whole(), asio::buffer(copy), use_awaitable);
  if (std::ranges::count(copy, 'c') != std::ssize(copy)) throw std::runtime_error{"wrong bytes"};
  co_await cache.async_send(done_tag, asio::const_buffer{}, use_awaitable);
  co_await cache.async_receive(reused_tag, use_awaitable);

  // This time it dawdles until the blocks hold something else.
  co_await cache.async_receive(handle_tag, asio::buffer(blocks.bytes), use_awaitable);
  co_await cache.async_receive(reused_tag, use_awaitable);
  std::error_code error;
  co_await cache.async_read(blocks, blocks.whole(), asio::buffer(copy),
                            redirect_error(use_awaitable, error));
  if (error != weft::errc::revoked) throw std::runtime_error{"the late read was not refused"};
  std::cout << "the late read: " << error.message() << '\n';
}

}  // namespace

int main() {
  asio::io_context io;
  weft::engine cache{io.get_executor()};
  weft::engine consumer{io.get_executor()};
  weft::listener listener = cache.listen("tcp://127.0.0.1:0");
  auto consumed = asio::co_spawn(io, run_consumer(consumer, listener.address()), asio::use_future);
  auto lent = asio::co_spawn(io, run_cache(cache, std::move(listener)), asio::use_future);
  io.run();
  consumed.get();
  lent.get();
}
