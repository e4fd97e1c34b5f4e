// The round trips of a small ping-pong, while large messages flood the same channel.
#include <chrono>
#include <memory>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/use_awaitable.hpp>

#include "cases.hpp"
#include "cli/window.hpp"
#include "race.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

constexpr std::uint64_t small_tag = 1;
constexpr std::uint64_t bulk_tag = 2;
constexpr std::size_t bulk_in_flight = 4;

class flooded_channel {
 public:
  explicit flooded_channel(std::size_t bulk_bytes) : bulk_(bulk_bytes) {}

  asio::awaitable<void> lead(const side& here, std::uint64_t rounds) {
    pinging_ = true;
    return beside(here.other, ping(here.other, rounds), &flooded_channel::pour);
  }
  asio::awaitable<void> follow(const side& here, std::uint64_t rounds) {
    return beside(here.other, pong(here.other, rounds), &flooded_channel::drain);
  }

  histogram round_trips;

 private:
  asio::awaitable<void> beside(peer other, asio::awaitable<void> small,
                               asio::awaitable<void> (flooded_channel::*bulk)(peer)) {
    co_await all_at_once<std::exception_ptr>(
        0, bulk_in_flight + 1, [&](std::size_t each, auto done) {
          asio::co_spawn(other.get_executor(),
                         each < bulk_in_flight ? (this->*bulk)(other) : std::move(small),
                         std::move(done));
        });
  }

  asio::awaitable<void> ping(peer other, std::uint64_t rounds) {
    for (std::uint64_t left = rounds * trips_per_round; left > 0; --left) {
      const auto began = std::chrono::steady_clock::now();
      co_await other.async_send(small_tag, asio::buffer(&left, sizeof left), use_awaitable);
      co_await other.async_receive(small_tag, asio::buffer(&left, sizeof left), use_awaitable);
      round_trips.add(std::chrono::steady_clock::now() - began);
    }
    pinging_ = false;
  }
  static asio::awaitable<void> pong(peer other, std::uint64_t rounds) {
    for (std::uint64_t left = rounds * trips_per_round; left > 0; --left) {
      co_await other.async_receive(small_tag, asio::buffer(&left, sizeof left), use_awaitable);
      co_await other.async_send(small_tag, asio::buffer(&left, sizeof left), use_awaitable);
    }
  }

  // An empty message ends each stream.
  asio::awaitable<void> pour(peer other) {
    while (pinging_) co_await other.async_send(bulk_tag, asio::buffer(bulk_), use_awaitable);
    co_await other.async_send(bulk_tag, asio::const_buffer{}, use_awaitable);
  }
  asio::awaitable<void> drain(peer other) {
    for (std::size_t size = 1; size > 0;) {
      size = (co_await other.async_receive(bulk_tag, asio::buffer(bulk_), use_awaitable)).size;
    }
  }

  static constexpr std::uint64_t trips_per_round = 300;

  std::vector<std::byte> bulk_;
  bool pinging_ = false;
};

}  // namespace

void time_beside_bulk(const std::string& transport) {
  for (const std::size_t kibibytes : {16U, 256U, 64U << 10U}) {
    flooded_channel flooded{kibibytes << 10U};
    static_cast<void>(race(transport, {{std::bind_front(&flooded_channel::lead, &flooded),
                                        std::bind_front(&flooded_channel::follow, &flooded)}}));
    const auto seconds = [&](double share) {
      return std::chrono::duration<double>{flooded.round_trips.quantile(share)}.count();
    };
    report(fmt::format("round trip beside messages of {} KiB", kibibytes),
           fmt::format("p50 {}, p99 {}", shown_time(seconds(0.5)), shown_time(seconds(0.99))),
           "p99 under 1 ms", seconds(0.99) < 1e-3);
  }
}

}  // namespace weft::tool
