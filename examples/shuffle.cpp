// Each rank has a share of the numbers below 1000, and hands each to the rank that owns it.
//
//   mpirun -n 4 shuffle
#include <cstddef>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <asio.hpp>

#include <weft/weft.hpp>

namespace {

using asio::use_awaitable;
using numbers = std::vector<std::size_t>;

constexpr std::size_t count = 1000;
constexpr std::uint64_t numbers_tag = 1;
constexpr std::uint64_t sum_tag = 2;

asio::awaitable<void> shuffle(weft::engine& engine) {
  const weft::job job = co_await weft::async_join(engine, use_awaitable);

  std::vector<numbers> for_rank(job.size());
  for (std::size_t n = job.rank(); n < count; n += job.size()) {
    for_rank[n / 10 % job.size()].push_back(n);
  }
  // Sends this small need no receive to be waiting. Start larger ones beside their receives.
  for (std::size_t rank = 0; rank < job.size(); ++rank) {
    co_await job[rank].async_send_value(numbers_tag, for_rank[rank], use_awaitable);
  }
  std::size_t sum = 0;
  for (const weft::peer& each : job.peers()) {
    const auto owned = co_await each.async_receive_value<numbers>(numbers_tag, use_awaitable);
    sum = std::accumulate(owned.begin(), owned.end(), sum);
  }

  co_await job[0].async_send_value(sum_tag, sum, use_awaitable);
  if (job.rank() != 0) co_return;
  std::size_t total = 0;
  for (const weft::peer& each : job.peers()) {
    total += co_await each.async_receive_value<std::size_t>(sum_tag, use_awaitable);
  }
  if (total != count * (count - 1) / 2) throw std::runtime_error{"some numbers went astray"};
  std::cout << "a job of " << job.size() << " holds numbers that add up to " << total << '\n';
}

}  // namespace

int main() {
  asio::io_context io;
  weft::engine engine{io.get_executor()};
  auto done = asio::co_spawn(io, shuffle(engine), asio::use_future);
  io.run();
  done.get();
}
