// Timing work between this process, on core 0, and a second one on core 1.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <asio/awaitable.hpp>
#include <asio/io_context.hpp>

#include <weft/weft.hpp>

#include "cli/workload.hpp"

namespace weft::tool {

/// An engine with a loop of its own.
struct host {
  explicit host(wait_mode wait = wait_mode::adaptive);

  /// Runs the loop until `work` has ended, and throws what it throws.
  void run(asio::awaitable<void> work);

  // As in most programs. With one thread, the C and C++ libraries skip their atomic instructions.
  std::jthread bystander{[](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait(lock, stop, [] { return false; });
  }};
  asio::io_context io{1};
  weft::engine engine;
};

/// Any free address of `transport` on this machine.
[[nodiscard]] std::string free_address(const std::string& transport);

/// What one of the two processes works with.
struct side {
  const weft::engine& engine;
  peer other;
};

/// One side's part in so many rounds. Its first call is not timed, and may prepare the rest.
using part = std::function<asio::awaitable<void>(const side&, std::uint64_t rounds)>;

struct trial {
  part lead;
  part follow;
  double messages_per_round = 1;
};

/// What `weft pingpong` or `weft stream` does.
[[nodiscard]] trial trial_of(workload kind, std::size_t size);

struct conditions {
  wait_mode wait = wait_mode::spin;
  /// Called with the second process's address before anything connects.
  std::function<void(const std::string&)> on_listening{};
};

/// The seconds per message of each trial, as the fastest of interleaved repeats.
[[nodiscard]] std::vector<double> race(const std::string& transport,
                                       const std::vector<trial>& trials,
                                       const conditions& under = {});

}  // namespace weft::tool
