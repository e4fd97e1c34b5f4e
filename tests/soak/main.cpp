#include <cstdint>
#include <cstdio>
#include <exception>
#include <random>

#include <fmt/format.h>

#include "common/parse_all.hpp"
#include "supervisor.hpp"

int main(int count, char** arguments) try {
  using weft::tool::parse_all;
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, 0));
  std::uint32_t seconds = 0;
  std::uint32_t seed = std::random_device{}();
  if (count < 2 || count > 3 || !parse_all(arguments[1], seconds) ||
      (count == 3 && !parse_all(arguments[2], seed))) {
    fmt::print(stderr, "usage: soak SECONDS [SEED]\nBoth are whole numbers below 2^32.\n");
    return 2;
  }
  fmt::print("soak {} {}\n", seconds, seed);
  weft::soak::supervise(std::chrono::seconds{seconds}, seed);
  fmt::print("\npassed\n");
  return 0;
} catch (const std::exception& failure) {
  fmt::print(stderr, "FAILED: {}\n", failure.what());
  return 1;
}
