// The messages of a call. A tag holds the kind in its top byte, and below it the call's id, which
// rises from each call to the next.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/call_error.hpp>
#include <weft/peer.hpp>

namespace weft::detail {

/// The top bit is the direction, so that each side of a connection can both call and serve.
enum class call_part : std::uint8_t {
  request = 0x01,  ///< A pack buffer of the method's id and the request.
  request_after_body = 0x02,
  body = 0x03,
  cancel = 0x04,

  reply = 0x80,        ///< A pack buffer of the reply.
  cancel_seen = 0x81,  ///< Nothing follows for this call, or for any cancelled before it.

  // Answers in place of a reply, each with text or nothing.
  unknown_method = 0x82,
  bad_request = 0x83,
  request_too_large = 0x84,
  not_served = 0x85,
  handler_failed = 0x86,
  interrupted = 0x87,
};

inline constexpr unsigned call_id_bits = 56;
inline constexpr std::uint64_t call_direction_bit = std::uint64_t{1} << 63;
inline constexpr match for_the_server{0, call_direction_bit};
inline constexpr match for_the_caller{call_direction_bit, call_direction_bit};

inline constexpr std::size_t longest_failure_text = 1024;

[[nodiscard]] constexpr std::uint64_t call_tag(call_part kind, std::uint64_t id) noexcept {
  return static_cast<std::uint64_t>(kind) << call_id_bits | id;
}
[[nodiscard]] constexpr call_part call_part_of(std::uint64_t tag) noexcept {
  return static_cast<call_part>(tag >> call_id_bits);
}
[[nodiscard]] constexpr std::uint64_t call_id_of(std::uint64_t tag) noexcept {
  return tag & ((std::uint64_t{1} << call_id_bits) - 1);
}

/// What an answer of this kind means to its caller.
[[nodiscard]] std::error_code error_of_answer(call_part kind) noexcept;

/// Sends an empty message that nobody waits for. It is given up in the end if the other side reads
/// nothing, since it holds the peer open.
void send_notice(const peer& to, call_part kind, std::uint64_t id) noexcept;

/// Sends at once if it can, as `try_send` does. A large message is left to be awaited: it could not
/// be cancelled once it had been copied.
[[nodiscard]] inline bool send_if_small(const peer& to, std::uint64_t tag, asio::const_buffer bytes,
                                        std::error_code& error) {
  return bytes.size() <= peer::eager_bytes && to.try_send(tag, bytes, error);
}

}  // namespace weft::detail
