#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <weft/faults.hpp>
#include <weft/memory/attempt.hpp>
#include <weft/memory/fragment_pool.hpp>
#include <weft/memory/registry.hpp>
#include <weft/transport/random_source.hpp>
#include <weft/transport/timer.hpp>

namespace weft::transport {

/// The largest packet of any link: sixteen 16 KiB messages with their headers. On loopback a system
/// call costs as much as copying this much.
inline constexpr std::size_t largest_packet_bytes = (256 << 10) + 512;

/// The part of `weft::options` that concerns this layer.
struct settings {
  bool spins;  ///< The loop never sleeps while it has a peer.
  duration peer_timeout;
  std::size_t send_window_bytes;
  std::size_t reorder_bytes;  ///< Of packets that wait for an earlier one, over all peers.
  memory::fragment_pools::limits pools;
  memory::registry::caps idle_regions;
  std::function<void(std::string_view)> log;
  std::string secret;
  bool allow_unauthenticated;
};

/// What all the networks and sessions of one engine share.
struct environment {
  environment(transport::settings chosen, random_source source)
      : settings{std::move(chosen)}, random{source} {}

  /// Tells the application, if it listens. `describe` is called only then.
  template <class Describe>
  void log(Describe describe) const noexcept {
    if (!settings.log) return;
    std::string line;
    const bool lost = static_cast<bool>(memory::attempt([&] { line = describe(); }));
    settings.log(lost ? "out of memory, even for a line of this log" : std::string_view{line});
  }

  const transport::settings settings;
  random_source random;
  timer_queue timers;
  memory::registry regions{settings.idle_regions};
  faults injected;  ///< May be lessened at any time.

  const std::uint64_t identity = random.next();  ///< Of this life of the engine.
  std::uint64_t packets_dropped = 0;             ///< Malformed, damaged or of no known peer.
};

}  // namespace weft::transport
