#include "handshake.hpp"

#include <algorithm>

#include <sodium.h>

#include <weft/error.hpp>

namespace weft::transport {
namespace {

template <class Byte>
auto* as_uchars(Byte* bytes) noexcept {
  using uchar = std::conditional_t<std::is_const_v<Byte>, const unsigned char, unsigned char>;
  return reinterpret_cast<uchar*>(bytes);
}

}  // namespace

std::error_code error_for(refusal_reason reason) noexcept {
  switch (reason) {
    case refusal_reason::version:
      return errc::version_mismatch;
    case refusal_reason::secret:
      return errc::authentication_failed;
    case refusal_reason::not_listening:
      return errc::connection_refused;
    case refusal_reason::no_room:
      return errc::budget_exhausted;
    case refusal_reason::unknown_session:
      return errc::peer_lost;
    case refusal_reason::other_user:
      return errc::other_user;
    case refusal_reason::no_shared_memory:
      return errc::shared_memory_exhausted;
    case refusal_reason::no_memory:
      return errc::out_of_memory;
    default:
      return errc::protocol_violation;
  }
}

void note_refusal(const environment& env, refusal_reason reason) noexcept {
  env.log([reason] {
    return reason == refusal_reason::unknown_session
               ? "refused to resume a connection that has ended"
               : "refused a peer: " + error_for(reason).message();
  });
}

duration handshake_tick(const settings& chosen) noexcept {
  return std::min<duration>(chosen.peer_timeout, std::chrono::seconds{5}) / ticks_per_handshake;
}

signature transcript::sign(const packet_header& header) const noexcept {
  static_assert(sizeof(signature) == crypto_auth_hmacsha256_BYTES);
  const auto said = serial::encoded(header.kind, header.token, header.expected, hello, challenge);
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, as_uchars(key_.data()), key_.size());
  crypto_auth_hmacsha256_update(&state, as_uchars(said.data()), said.size());
  signature result{};
  crypto_auth_hmacsha256_final(&state, as_uchars(result.data()));
  return result;
}

bool transcript::verify(const packet& signed_packet) const noexcept {
  const signature right = sign(signed_packet.header);
  return signed_packet.body.size() >= right.size() &&
         sodium_memcmp(signed_packet.body.data(), right.data(), right.size()) == 0;
}

}  // namespace weft::transport
