#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <weft/export.hpp>

namespace weft {

/// Totals that only grow.
struct traffic_counters {
  std::uint64_t messages_sent = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t messages_received = 0;  ///< Handed to the application.
  std::uint64_t bytes_received = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_received = 0;
  std::uint64_t retransmits = 0;  ///< Packets and direct writes that were sent again.
  std::uint64_t duplicates = 0;   ///< Packets that arrived again and were not delivered.
  std::uint64_t resumes = 0;      ///< Broken connections that were replaced.
  std::chrono::nanoseconds stalled_for_credit{};  ///< Added up over channels.
};

struct peer_counters : traffic_counters {
  std::chrono::nanoseconds round_trip{};  ///< Smoothed. Zero until measured, and on `shm`.
  std::size_t queued_bytes = 0;           ///< Sent, and kept until the peer has them.
  std::size_t unread_bytes = 0;           ///< Taken by messages that await a receive.
};

/// The traffic is that of every peer that the engine has had.
struct engine_counters : traffic_counters {
  std::size_t peers = 0;               ///< Connected, or being dialled.
  std::uint64_t packets_dropped = 0;   ///< Malformed, damaged or of no known peer.
  std::uint64_t messages_evicted = 0;  ///< Unread, of dropped peers, when the budget needed room.
  std::size_t queued_bytes = 0;
  std::size_t unread_bytes = 0;
  std::size_t budget_bytes_promised = 0;   ///< Of `options::receive_budget_bytes`.
  std::size_t fragments_in_use = 0;        ///< Of the eager, max and user pools.
  std::size_t pool_bytes = 0;              ///< Allocated by all fragment pools.
  std::uint64_t registrations = 0;         ///< Of users' memory with a provider.
  std::uint64_t registrations_reused = 0;  ///< Times that a region's served instead.
  std::size_t idle_region_bytes = 0;       ///< Released allocations that are kept for reuse.
};

/// A counter under the name of its member. A time is in nanoseconds, and its name ends in `_ns`.
struct named_counter {
  std::string_view name;
  std::uint64_t value = 0;
};

/// Every counter, in the order above, for a table or a metrics system.
[[nodiscard]] WEFT_EXPORT std::vector<named_counter> by_name(const peer_counters& counted);
[[nodiscard]] WEFT_EXPORT std::vector<named_counter> by_name(const engine_counters& counted);

}  // namespace weft
