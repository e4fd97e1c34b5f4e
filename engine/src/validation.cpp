#include "validation.hpp"

#include <stdexcept>
#include <string_view>

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace weft::detail {
namespace {

using namespace std::chrono_literals;

// More is most likely a negative number, converted.
constexpr std::size_t most_bytes = std::size_t{1} << 50;

template <class Value>
void require(std::string_view name, Value value, Value least, Value most) {
  if (value >= least && value <= most) return;
  throw std::invalid_argument{
      fmt::format("weft::options::{} is {}, but must be from {} to {}", name, value, least, most)};
}

void require_size(std::string_view name, std::size_t value, std::size_t least) {
  require(name, value, least, most_bytes);
}

}  // namespace

options validated(options chosen) {
  using seconds = std::chrono::duration<double>;
  require("wait", static_cast<int>(chosen.wait), 0, static_cast<int>(wait_mode::sleep));
  require<seconds>("peer_timeout", chosen.peer_timeout, 10ms, std::chrono::years{1});
  require_size("receive_budget_bytes", chosen.receive_budget_bytes, 512 << 10);
  require_size("peer_budget_bytes", chosen.peer_budget_bytes, 64 << 10);
  require_size("channel_window_bytes", chosen.channel_window_bytes, 64 << 10);
  require_size("send_window_bytes", chosen.send_window_bytes, 64 << 10);
  require_size("eager_pool_bytes", chosen.eager_pool_bytes, 2 << 10);
  require_size("max_pool_bytes", chosen.max_pool_bytes, 512 << 10);
  require_size("user_fragments", chosen.user_fragments, 1);
  require_size("owned_message_limit_bytes", chosen.owned_message_limit_bytes, 0);
  require_size("unpacked_limit_bytes", chosen.unpacked_limit_bytes, 0);
  require_size("idle_regions", chosen.idle_regions, 0);
  require_size("idle_region_bytes", chosen.idle_region_bytes, 0);

  const faults& injected = chosen.faults;
  for (const auto& [name, chance] : {std::pair{"faults::loss", injected.loss},
                                     {"faults::duplication", injected.duplication},
                                     {"faults::reordering", injected.reordering},
                                     {"faults::corruption", injected.corruption},
                                     {"faults::reset", injected.reset},
                                     {"faults::partition", injected.partition}}) {
    require(name, chance, 0.0, 1.0);
  }
  require<seconds>("faults::partition_time", injected.partition_time, 0s, 24h);
  require<seconds>("faults::delay", injected.delay, 0s, 24h);
  require_size("faults::bottleneck_bytes_per_second", injected.bottleneck_bytes_per_second, 0);
  return chosen;
}

}  // namespace weft::detail
