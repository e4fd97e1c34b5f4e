// The four packets that open or resume a session, and the proofs in them:
//
//   dialler                      listener
//      | -- hello ------------------> |
//      | <-------------- challenge -- |
//      | -- proof ------------------> |   The dialler proves first, so that a stranger who only
//      | <---------------- welcome -- |   connects gets nothing to guess the secret from.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <system_error>
#include <tuple>

#include <weft/transport/environment.hpp>

#include "links/packet.hpp"

namespace weft::transport {

using nonce = std::array<std::byte, 16>;

struct greeting_prefix {
  static constexpr std::uint32_t weft_magic = 0x74666577;  // "weft"

  std::uint32_t magic = weft_magic;
  std::uint16_t version = current_wire_version;
  return_address reply_to{};

  static constexpr auto fields =
      std::tuple{&greeting_prefix::magic, &greeting_prefix::version, &greeting_prefix::reply_to};
};

/// The bits of `introduction::features`. Those that an engine does not know mean nothing to it.
namespace feature {

inline constexpr std::uint64_t needs_repair = 1;  ///< The sender injects faults.
inline constexpr std::uint64_t remote_writes = 2;
inline constexpr std::uint64_t bodies = 4;

[[nodiscard]] constexpr std::uint64_t of(direct_way way) noexcept {
  if (way == direct_way::none) return 0;
  return way == direct_way::bodies ? bodies : remote_writes;
}

}  // namespace feature

/// How a hello, after its prefix, and a challenge begin. In each of the four packets, whatever
/// follows the fields that an engine knows is skipped.
struct introduction {
  std::uint64_t identity = 0;  ///< Of the sender's life.
  std::uint64_t session = 0;   ///< Drawn by the dialler, and the same on every path of a session.
  std::uint32_t attempt = 0;   ///< Zero opens the session. Each try at resuming it counts up.
  std::uint64_t features = 0;
  nonce fresh{};

  static constexpr auto fields =
      std::tuple{&introduction::identity, &introduction::session, &introduction::attempt,
                 &introduction::features, &introduction::fresh};
};

/// How a proof and a welcome begin.
using signature = std::array<std::byte, 32>;

enum class refusal_reason : std::uint8_t {
  version = 1,
  secret = 2,
  not_listening = 3,
  no_room = 4,
  unknown_session = 5,
  malformed = 6,
  other_user = 7,
  no_shared_memory = 8,
  no_memory = 9,
};

[[nodiscard]] std::error_code error_for(refusal_reason reason) noexcept;
void note_refusal(const environment& env, refusal_reason reason) noexcept;

/// Beyond this many half-finished handshakes, each new one ends the oldest.
inline constexpr std::size_t most_handshakes = 1024;

/// A listener gives a handshake the peer timeout, or 5 s if that is shorter. It counts the time in
/// ticks, so that a stall of its own loop is not held against the dialler.
inline constexpr unsigned ticks_per_handshake = 16;
[[nodiscard]] duration handshake_tick(const settings& chosen) noexcept;

/// All that one handshake has said. Both nonces are in it, so a recorded proof fits no other.
class transcript {
 public:
  /// The key of every signature is the engine's secret, followed by that of the address.
  transcript(const settings& chosen, const std::string& address_secret)
      : key_{chosen.secret + address_secret} {}

  /// Signs the transcript and the header of the packet that will carry the signature.
  [[nodiscard]] signature sign(const packet_header& header) const noexcept;
  [[nodiscard]] bool verify(const packet& signed_packet) const noexcept;

  introduction hello;
  introduction challenge;

 private:
  std::string key_;
};

/// A path that is ready for frames.
struct agreement {
  std::uint64_t identity;  ///< The peer's.
  std::size_t packet_bytes;
  std::uint32_t expected;  ///< The first of our packets that the peer lacks.
  std::uint64_t features;  ///< The peer's.
  duration round_trip;     ///< No shorter than the path's.
};

}  // namespace weft::transport
