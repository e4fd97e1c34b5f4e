// Sizes that nothing was tuned to, alone and mixed.
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>

#include "cases.hpp"
#include "cli/window.hpp"
#include "race.hpp"

namespace weft::tool {
namespace {

constexpr std::size_t size_count = 20;
constexpr double largest_size = 64 << 20;
constexpr double steepest_cliff = 1.3;

// One from each twentieth of the range, on a logarithmic scale.
std::vector<std::size_t> random_sizes(std::mt19937_64& random) {
  std::vector<std::size_t> sizes;
  for (std::size_t step = 0; step < size_count; ++step) {
    const double place = static_cast<double>(step) + std::uniform_real_distribution{}(random);
    sizes.push_back(static_cast<std::size_t>(std::pow(largest_size, place / size_count)));
  }
  return sizes;
}

// One window of messages of different sizes, moved as `weft stream` would.
class mixture {
 public:
  explicit mixture(const std::vector<std::size_t>& sizes)
      : bytes_(std::accumulate(sizes.begin(), sizes.end(), sizes.size() * cache_line)) {
    std::size_t at = 0;
    for (const std::size_t size : sizes) {
      slots_.emplace_back(&bytes_[at], size);
      at += (size + cache_line - 1) / cache_line * cache_line;
    }
  }

  asio::awaitable<void> send(peer to, std::uint64_t rounds) {
    std::vector<outgoing> batch;
    for (const auto& slot : slots_) batch.push_back({1, slot});
    for (; rounds > 0; --rounds) {
      for (const auto& slot : slots_) stamp(slot, ++serial_);
      co_await to.async_send_all(batch, asio::use_awaitable);
    }
  }

  asio::awaitable<void> receive(peer from, std::uint64_t rounds) {
    std::vector<incoming> batch;
    for (const auto& slot : slots_) batch.push_back({1, slot});
    for (; rounds > 0; --rounds) {
      co_await from.async_receive_all(batch, asio::use_awaitable);
      for (const auto& slot : slots_) check(slot, ++serial_);
    }
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<asio::mutable_buffer> slots_;
  std::uint64_t serial_ = 0;
};

trial trial_of_mixture(const std::vector<std::size_t>& sizes) {
  const auto mixed = std::make_shared<mixture>(sizes);
  return {
      [=](const side& here, std::uint64_t rounds) { return mixed->send(here.other, rounds); },
      [=](const side& here, std::uint64_t rounds) { return mixed->receive(here.other, rounds); }};
}

void report_steepest_cliff(std::string_view what, const std::vector<std::size_t>& sizes,
                           const std::vector<double>& seconds) {
  std::size_t top = 0;
  std::size_t foot = 1;
  for (std::size_t larger = 1; larger < sizes.size(); ++larger) {
    for (std::size_t smaller = 0; smaller < larger; ++smaller) {
      if (seconds[smaller] / seconds[larger] > seconds[top] / seconds[foot]) {
        top = smaller;
        foot = larger;
      }
    }
  }
  report_beside(fmt::format("{}, {} B beside {} B", what, sizes[top], sizes[foot]), seconds[top],
                seconds[foot], steepest_cliff);
}

}  // namespace

void time_sizes(const std::string& transport) {
  std::mt19937_64 random{std::random_device{}()};
  const std::vector<std::size_t> sizes = random_sizes(random);
  const auto each_size = [&](workload kind) {
    std::vector<trial> trials;
    for (const std::size_t size : sizes) trials.push_back(trial_of(kind, size));
    return trials;
  };
  report_steepest_cliff("ping-pong", sizes, race(transport, each_size(workload::pingpong)));

  // The largest message of a mixture takes most of its time, so there is one for each scale.
  constexpr std::array kinds_mixed{std::size_t{9}, std::size_t{13}, std::size_t{16}, size_count};
  std::vector<trial> streams = each_size(workload::stream);
  std::vector<std::vector<std::size_t>> picks;
  for (const std::size_t kinds : kinds_mixed) {
    std::vector<std::size_t>& picked = picks.emplace_back(kinds == size_count ? kinds : 64);
    for (std::size_t at = 0; at < picked.size(); ++at) picked[at] = at % kinds;
    std::ranges::shuffle(picked, random);
    std::vector<std::size_t> mixed;
    for (const std::size_t index : picked) mixed.push_back(sizes[index]);
    streams.push_back(trial_of_mixture(mixed));
  }
  const std::vector<double> seconds = race(transport, streams);
  report_steepest_cliff("stream", sizes, seconds);
  for (std::size_t mix = 0; mix < picks.size(); ++mix) {
    double apart = 0;
    for (const std::size_t index : picks[mix]) apart += seconds[index];
    report_beside(
        fmt::format("mixed up to {} B, beside each alone", sizes[kinds_mixed.at(mix) - 1]),
        seconds[size_count + mix], apart, steepest_cliff);
  }
}

}  // namespace weft::tool
