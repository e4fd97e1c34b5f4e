#include <random>

#include <weft/memory/keyed_queue.hpp>

namespace weft::memory {

std::uint64_t scattered(std::uint64_t key) noexcept {
  static const std::uint64_t seed = [] {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>{}(source);
  }();
  constexpr std::uint64_t odd = 0x9e37'79b9'7f4a'7c15;  // 2^64 over the golden ratio.
  key = (key ^ seed) * odd;
  key = (key ^ (key >> 32U)) * odd;
  return key ^ (key >> 32U);
}

}  // namespace weft::memory
