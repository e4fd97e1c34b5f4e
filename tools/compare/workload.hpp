// The work that every peer does between two processes. `weft pingpong` and `weft stream` do the
// same.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "common/longer_batch.hpp"
#include "common/pages.hpp"
#include "common/parse_all.hpp"
#include "common/stamp.hpp"

namespace weft::compare {

/// Every operation blocks. A window is `count` messages in flight, in consecutive slots.
template <class Link>
concept blocking_link = requires(Link link, std::byte* data, std::size_t size, std::size_t count) {
  link.send(data, size);
  link.receive(data, size);
  link.send_window(data, size, count);
  link.receive_window(data, size, count);
};

struct workload {
  /// Throws `std::invalid_argument`.
  explicit workload(std::span<char*> arguments) {
    if (arguments.size() != 5) throw std::invalid_argument{usage};
    transport = arguments[1];
    const std::string_view kind = arguments[2];
    stream = kind == "stream";
    const bool known = (transport == "shm" || transport == "tcp" || transport == "udp") &&
                       (stream || kind == "pingpong");
    if (!known || !tool::parse_all(arguments[3], size) || !tool::parse_all(arguments[4], seconds) ||
        size < tool::word || size > largest_bytes || !(seconds > 0)) {
      throw std::invalid_argument{usage};
    }
  }

  std::string_view transport;
  bool stream = false;  ///< Otherwise a ping-pong.
  std::size_t size = 0;
  double seconds = 0;  ///< The least length of the batch that counts.

 private:
  static constexpr std::size_t largest_bytes = 1 << 30;  // MPI counts in an int.
  static constexpr const char* usage =
      "the arguments are shm|tcp|udp, pingpong|stream, bytes from 8 to 2^30, and seconds";
};

/// Runs batches of growing length until one is long enough. The client prints that one as JSON.
template <blocking_link Link>
void run(Link& link, bool client, const workload& work, std::string_view library) {
  const bool stream = work.stream;
  const std::size_t size = work.size;
  const std::size_t slots = stream ? tool::window_for(size) : 1;
  const tool::pages out_pages = tool::allocate_pages(size * slots);
  const tool::pages in_pages = tool::allocate_pages(size * slots);
  std::byte* const out = out_pages.get();
  std::byte* const in = in_pages.get();
  std::uint64_t serial = 0;

  const auto pingpong_round = [&] {
    ++serial;
    if (client) {
      tool::stamp_lines({out, size}, serial);
      link.send(out, size);
    }
    link.receive(in, size);
    tool::check_lines({in, size}, serial);
    if (!client) {
      tool::stamp_lines({out, size}, serial);
      link.send(out, size);
    }
  };
  const auto stream_round = [&] {
    if (client) {
      for (std::size_t slot = 0; slot < slots; ++slot) {
        tool::stamp_lines({out + slot * size, size}, ++serial);
      }
      link.send_window(out, size, slots);
    } else {
      link.receive_window(in, size, slots);
      for (std::size_t slot = 0; slot < slots; ++slot) {
        tool::check_lines({in + slot * size, size}, ++serial);
      }
    }
  };
  const auto pass = [&link](std::uint64_t& number, bool from_here) {
    auto* bytes = reinterpret_cast<std::byte*>(&number);
    from_here ? link.send(bytes, sizeof number) : link.receive(bytes, sizeof number);
  };

  for (std::uint64_t rounds = 4;;) {
    pass(rounds, client);
    if (rounds == 0) return;
    const auto start = std::chrono::steady_clock::now();
    for (std::uint64_t round = 0; round < rounds; ++round) {
      stream ? stream_round() : pingpong_round();
    }
    std::uint64_t confirmation = 0;
    pass(confirmation, !client);
    if (!client) continue;

    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (elapsed.count() < work.seconds) {
      rounds = tool::longer_batch(rounds, elapsed.count(), work.seconds);
      continue;
    }
    fmt::print(R"({{"library": "{}", "size": {}, "messages": {}, "seconds": {}}})"
               "\n",
               library, size, rounds * (stream ? slots : 2), elapsed.count());
    rounds = 0;
  }
}

/// The whole of a peer's `main`.
inline int run_program(int count, char** arguments, void (*take_part)(const workload&)) try {
  take_part(workload{{arguments, static_cast<std::size_t>(count)}});
  return 0;
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}

}  // namespace weft::compare
