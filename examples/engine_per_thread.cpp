// An engine uses one core, so more cores take more engines. Here each thread has its own, shares
// nothing, and adds up the slice of numbers that the main thread sends it.
#include <cstdint>
#include <exception>
#include <future>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>

#include <weft/weft.hpp>

namespace {

using asio::awaitable;
using asio::use_awaitable;
using numbers = std::vector<std::uint64_t>;

constexpr std::uint64_t slice_tag = 1;
constexpr std::uint64_t sum_tag = 2;
constexpr std::size_t threads = 4;
constexpr std::size_t slice_size = 100'000;

awaitable<void> add_a_slice(weft::engine& engine, std::string address) {
  const weft::peer leader = co_await engine.async_connect(address, use_awaitable);
  const numbers slice = co_await leader.async_receive_value<numbers>(slice_tag, use_awaitable);
  co_await leader.async_send_value(sum_tag, std::reduce(slice.begin(), slice.end()), use_awaitable);
}

// Only the address crosses between threads. The same code works between processes or hosts.
void run_worker(const std::string& address) {
  asio::io_context io{1};
  weft::engine engine{io.get_executor()};
  auto done = asio::co_spawn(io, add_a_slice(engine, address), asio::use_future);
  io.run();
  done.get();
}

awaitable<std::uint64_t> add_all(weft::listener port) {
  std::vector<weft::peer> workers;
  numbers slice(slice_size);
  while (workers.size() < threads) {
    std::ranges::iota(slice, (workers.size() * slice_size) + 1);
    workers.push_back(co_await port.async_accept(use_awaitable));
    co_await workers.back().async_send_value(slice_tag, slice, use_awaitable);
  }
  std::uint64_t total = 0;
  for (const weft::peer& each : workers) {
    total += co_await each.async_receive_value<std::uint64_t>(sum_tag, use_awaitable);
  }
  co_return total;
}

}  // namespace

int main() try {
  asio::io_context io{1};
  weft::engine engine{io.get_executor()};
  weft::listener port = engine.listen("shm://");

  std::vector<std::future<void>> workers(threads);
  for (auto& each : workers) each = std::async(std::launch::async, run_worker, port.address());
  auto sum = asio::co_spawn(io, add_all(std::move(port)), asio::use_future);
  io.run();
  for (auto& each : workers) each.get();

  constexpr std::uint64_t last = threads * slice_size;
  const std::uint64_t total = sum.get();
  if (total != last * (last + 1) / 2) throw std::runtime_error{"a wrong sum"};
  std::cout << "the numbers from 1 to " << last << " add up to " << total << '\n';
} catch (const std::exception& failure) {
  std::cerr << "engine_per_thread: " << failure.what() << '\n';
  return 1;
}
