// What both ends of a channel must agree on about credit.
#pragma once

#include <cstddef>

#include <weft/peer.hpp>
#include <weft/transport/environment.hpp>

namespace weft::detail {

/// The credit that a message of `eager_size` bytes takes, or for zero, an offer. It covers what
/// storing the message really costs: its record, and the rounding of its block.
[[nodiscard]] constexpr std::size_t cost_of(std::size_t eager_size) noexcept {
  return eager_size + (eager_size / 4) + 192;
}

/// Every open channel has a window of at least this. Channel 0 starts with it as credit.
inline constexpr std::size_t base_window_bytes = 48 << 10;
static_assert(base_window_bytes >= 2 * cost_of(peer::eager_bytes));

/// A message of up to this many packets is cheaper to copy than to offer, if its receiver keeps up.
inline constexpr std::size_t medium_packets = 2;
inline constexpr std::size_t largest_eager_bytes = medium_packets * transport::largest_packet_bytes;

}  // namespace weft::detail
