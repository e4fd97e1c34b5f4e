#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <weft/faults.hpp>

namespace weft {

/// What the engine does when it finds nothing to do.
enum class wait_mode : std::uint8_t {
  adaptive,  ///< Polls briefly after traffic, then sleeps.
  spin,      ///< Polls for as long as it has a peer, and so takes a whole core.
  sleep,     ///< Sleeps at once.
};

/// The engine's constructor refuses a senseless value with `std::invalid_argument`, by name.
struct options {
  wait_mode wait = wait_mode::adaptive;

  /// A peer that is silent for this long is lost. From 10 ms to a year.
  std::chrono::nanoseconds peer_timeout = std::chrono::seconds{30};

  /// The most memory that arrived and unread messages may take: over all peers, for one peer, and
  /// on one channel of a peer. At least 512 KiB, 64 KiB and 64 KiB.
  std::size_t receive_budget_bytes = std::size_t{2} << 30;
  std::size_t peer_budget_bytes = 64 << 20;
  std::size_t channel_window_bytes = 32 << 20;

  /// How much is kept for one peer until it acknowledges, and as much again of the large messages
  /// that `try_send` has copied. At least 64 KiB.
  std::size_t send_window_bytes = 4 << 20;

  /// The caps of each transport's send pools. At least 2 KiB, 512 KiB and 1.
  std::size_t eager_pool_bytes = 16 << 20;
  std::size_t max_pool_bytes = 128 << 20;
  std::size_t user_fragments = 1024;

  /// The largest message for which an owning receive allocates.
  std::size_t owned_message_limit_bytes = 256 << 20;
  /// The most memory that the value of a typed receive, or the reply of a call, may take.
  std::size_t unpacked_limit_bytes = 1 << 30;

  /// The caps on released allocations that stay registered for reuse.
  std::size_t idle_regions = 64;
  std::size_t idle_region_bytes = 256 << 20;
  /// If set, destroying the engine prints its live regions, up to this many, on standard error.
  std::optional<std::size_t> report_leaks{};

  /// Hears a line for each connect, resume, loss and refusal, with the reason. It is called on the
  /// engine's executor, in the middle of its work, so it must neither throw nor call weft.
  std::function<void(std::string_view)> log{};

  /// Peers must prove that they hold the same. It never travels. Traffic is not encrypted.
  std::string secret{};
  /// Allows listening beyond loopback with no secret, so that anyone who reaches the port is a
  /// peer.
  bool allow_unauthenticated = false;

  weft::faults faults{};
};

}  // namespace weft
