// Many processes, which share one core, flood one receiver on the other.
#include <algorithm>
#include <chrono>
#include <list>
#include <ranges>
#include <unordered_map>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/use_awaitable.hpp>

#include "cases.hpp"
#include "common/child_process.hpp"
#include "common/pinning.hpp"
#include "race.hpp"

namespace weft::tool {
namespace {

using namespace std::chrono_literals;
using asio::use_awaitable;
using tally = std::unordered_map<peer, std::size_t>;

asio::awaitable<void> flood(const engine& home, std::string address, std::size_t size) {
  const peer receiver = co_await home.async_connect(address, use_awaitable);
  const std::vector<std::byte> data(size);
  for (;;) co_await receiver.async_send(0, asio::buffer(data), use_awaitable);
}

asio::awaitable<void> count_by_source(const engine& home, std::size_t size, tally& received) {
  std::vector<std::byte> space(size);
  for (;;) {
    const receipt got = co_await home.async_receive(0, asio::buffer(space), use_awaitable);
    received[got.source] += got.size;
  }
}

struct intake {
  double bytes_per_second = 0;
  double least_share = 0;  // What the slowest sender got, of an equal share.
};

intake flood_for_a_second(const std::string& transport, std::size_t senders, std::size_t size) {
  pin_to_core(1);
  tally received;
  host receiving;
  const listener port = receiving.engine.listen(free_address(transport));
  std::list<child_process> started;
  while (started.size() < senders) {
    started.emplace_back([&](const child_process::teller& /*tell*/) {
      pin_to_core(0);
      host sending;
      asio::co_spawn(sending.io, flood(sending.engine, port.address(), size), asio::detached);
      sending.io.run_for(30s);
    });
  }

  // As in `weft stream`, several receives wait for messages that need one.
  for (int left = size > peer::eager_bytes ? 8 : 1; left > 0; --left) {
    asio::co_spawn(receiving.io, count_by_source(receiving.engine, size, received), asio::detached);
  }
  for (int waits = 0; waits < 50 && received.size() < senders; ++waits) receiving.io.run_for(200ms);
  receiving.io.run_for(500ms);
  for (std::size_t& each : std::views::values(received)) each = 0;
  receiving.io.run_for(1s);

  double total = 0;
  std::size_t least = received.size() < senders ? 0 : SIZE_MAX;
  for (const std::size_t each : std::views::values(received)) {
    total += static_cast<double>(each);
    least = std::min(least, each);
  }
  return {total, static_cast<double>(least * senders) / total};
}

}  // namespace

void time_fan_in(const std::string& transport) {
  for (const std::size_t size : {64U, 16U << 10U, 1U << 20U}) {
    const intake one = flood_for_a_second(transport, 1, size);
    const intake many = flood_for_a_second(transport, 64, size);
    const double share = many.bytes_per_second / one.bytes_per_second;
    report(fmt::format("64 senders of {} B, beside one", size),
           fmt::format("{:.3g} GB/s, {:.0f}% of {:.3g}", many.bytes_per_second / 1e9, 100 * share,
                       one.bytes_per_second / 1e9),
           "70%", share >= 0.7);
    report("the slowest one's part of an equal share",
           fmt::format("{:.0f}%", 100 * many.least_share), "25%", many.least_share >= 0.25);
  }
}

}  // namespace weft::tool
