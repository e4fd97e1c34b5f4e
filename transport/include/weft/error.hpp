#pragma once

#include <system_error>
#include <type_traits>

#include <weft/export.hpp>

namespace weft {

/// weft's errors. Operations also end with Asio's `operation_aborted` and `eof`, and with the
/// system's own code where it refuses a resource. `message()` names the cause and the cure.
enum class errc {
  peer_lost = 1,       ///< The peer died, or was silent for the peer timeout.
  message_too_large,   ///< For the buffer, or for an owning receive. The message stays queued.
  backlog_full,        ///< Unread messages have filled the channel for the whole peer timeout.
  closed,              ///< This side has closed the peer or the listener.
  withdrawn,           ///< The sender cancelled a message that a probe had claimed.
  budget_exhausted,    ///< A receive budget has no room for another peer or channel.
  protocol_violation,  ///< The peer sent something that weft never sends.
  path_drops_packets,  ///< The peer is heard, but no full packet has reached it for the timeout.

  bad_address,
  unknown_transport,
  provider_missing,
  host_not_found,
  address_in_use,
  address_not_local,
  connection_refused,
  connect_timed_out,
  version_mismatch,
  authentication_failed,
  secret_required,
  other_user,
  shared_memory_exhausted,

  out_of_bounds,  ///< An extent reaches outside the grant.
  wrong_access,   ///< The grant does not allow this read or write.
  revoked,        ///< The grant has been revoked, or dropped during the read.
  wrong_peer,     ///< The grant was made to another peer.
  stale_handle,   ///< The handle is from another engine, or an earlier life of this one.
  size_mismatch,  ///< The local buffers and the remote extents differ in total size.
  too_many_extents,
  not_notified,  ///< A write was cancelled with its bytes in place, but its notification unsent.
  locked_memory_limit,

  out_of_memory,   ///< An allocation failed that the connection could not do without.
  bad_buffer,      ///< The kernel could not read or write the memory of a large transfer.
  packet_lost,     ///< Why a connection was replaced. It reaches only the log.
  never_received,  ///< Copies that `try_send` made outlasted their peer's last handle.
  other_process,   ///< The engine was inherited through `fork`.
};

[[nodiscard]] WEFT_EXPORT const std::error_category& error_category() noexcept;

[[nodiscard]] inline std::error_code make_error_code(errc error) noexcept {
  return {static_cast<int>(error), error_category()};
}

}  // namespace weft

template <>
struct std::is_error_code_enum<weft::errc> : std::true_type {};
