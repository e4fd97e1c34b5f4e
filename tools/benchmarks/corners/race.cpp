#include "race.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <limits>
#include <memory>
#include <optional>

#include <asio/co_spawn.hpp>
#include <asio/use_awaitable.hpp>

#include "cli/window.hpp"
#include "common/child_process.hpp"
#include "common/pinning.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

constexpr std::size_t order_channel = 100;
constexpr double batch_seconds = 0.01;
constexpr int repeats = 9;

// An order's tag is its trial, and its body the number of rounds.
asio::awaitable<void> follow_orders(const engine& home, const std::vector<trial>& trials) {
  for (std::uint64_t rounds = 0;;) {
    const receipt order =
        co_await home.channel(order_channel)
            .async_receive(any_tag, asio::buffer(&rounds, sizeof rounds), use_awaitable);
    const side here{home, order.source.channel(0)};
    co_await trials.at(order.tag).follow(here, rounds);
    co_await order.source.async_send(0, asio::const_buffer{}, use_awaitable);
  }
}

asio::awaitable<double> time_batch(const side& here, const std::vector<trial>& trials,
                                   std::size_t index, std::uint64_t rounds) {
  const peer orders = here.other.channel(order_channel);
  const auto began = std::chrono::steady_clock::now();
  co_await orders.async_send(index, asio::buffer(&rounds, sizeof rounds), use_awaitable);
  co_await trials[index].lead(here, rounds);
  co_await orders.async_receive(0, asio::mutable_buffer{}, use_awaitable);
  co_return std::chrono::duration<double>{std::chrono::steady_clock::now() - began}.count();
}

asio::awaitable<void> give_orders(const engine& home, std::string address,
                                  const std::vector<trial>& trials, std::vector<double>& fastest) {
  const peer other = co_await home.async_connect(address, use_awaitable);
  const side here{home, other};
  std::vector<std::uint64_t> rounds(trials.size(), 1);
  for (std::size_t index = 0; index < trials.size(); ++index) {
    co_await time_batch(here, trials, index, 1);
  }
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t index = 0; index < trials.size(); ++index) {
      double seconds = 0;
      while ((seconds = co_await time_batch(here, trials, index, rounds[index])) < batch_seconds) {
        rounds[index] *= seconds < batch_seconds / 8 ? 8 : 2;
      }
      const double messages = static_cast<double>(rounds[index]) * trials[index].messages_per_round;
      fastest[index] = std::min(fastest[index], seconds / messages);
    }
  }
}

options waiting(wait_mode wait) {
  options chosen;
  chosen.wait = wait;
  return chosen;
}

}  // namespace

host::host(wait_mode wait) : engine{io.get_executor(), waiting(wait)} {}

void host::run(asio::awaitable<void> work) {
  asio::co_spawn(io, std::move(work), [this](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
    io.stop();
  });
  io.restart();
  io.run();
}

std::string free_address(const std::string& transport) {
  return transport + (transport == "shm" ? "://" : "://127.0.0.1:0");
}

trial trial_of(workload kind, std::size_t size) {
  // Each process fills in its own copy.
  const auto made = std::make_shared<std::optional<worker>>();
  const auto worker_for = [=](const side& here) -> worker& {
    return *made ? **made : made->emplace(here.other, kind, size);
  };
  return {[=, latencies = histogram{}](const side& here, std::uint64_t rounds) mutable {
            return worker_for(here).lead(rounds, latencies);
          },
          [=](const side& here, std::uint64_t rounds) { return worker_for(here).follow(rounds); },
          static_cast<double>(kind == workload::pingpong ? 2 : window_for(size))};
}

std::vector<double> race(const std::string& transport, const std::vector<trial>& trials,
                         const conditions& under) {
  const child_process second{[&](const child_process::teller& tell) {
    pin_to_core(1);
    host follower{under.wait};
    const listener port = follower.engine.listen(free_address(transport));
    tell(port.address());
    follower.run(follow_orders(follower.engine, trials));
  }};
  pin_to_core(0);
  const std::string address = second.hear();
  if (under.on_listening) under.on_listening(address);
  std::vector<double> fastest(trials.size(), std::numeric_limits<double>::infinity());
  host leader{under.wait};
  leader.run(give_orders(leader.engine, address, trials, fastest));
  return fastest;
}

}  // namespace weft::tool
