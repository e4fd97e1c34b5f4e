#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

#include <weft/export.hpp>

namespace weft {

/// How a call can fail once its request has left. Any other error of a call, such as
/// `operation_aborted` or `errc::peer_lost`, means that the request was never sent.
enum class call_errc : std::uint8_t {
  unknown_method = 1,  ///< The server has no handler for the id.
  bad_request,         ///< The request did not unpack as the server's type.
  request_too_large,   ///< For the server's limit, packed or unpacked.
  not_served,          ///< The server stopped, or had no memory, before the handler began.

  handler_failed,   ///< It threw, or its reply did not pack.
  bad_reply,        ///< The reply did not unpack as the caller's type.
  reply_too_large,  ///< For the calling engine's limits on messages and unpacking.

  cancelled,    ///< By the caller or its timeout, after the request had left.
  interrupted,  ///< The server stopped after the handler had started.
  reply_lost,   ///< The connection ended, or the channel stayed full, before the reply came.
};

/// What became of a call, and so whether it is safe to make it again.
enum class call_outcome : std::uint8_t {
  replied,
  never_sent,  ///< No handler has run, or will.
  refused,     ///< The same, although the server saw the request.
  failed,      ///< The handler ran, and there is no reply to be had.
  unknown,     ///< The handler may have run, wholly or in part, or may be running still.
};

/// For the error that a call completed with.
[[nodiscard]] WEFT_EXPORT call_outcome outcome_of(std::error_code error) noexcept;

[[nodiscard]] WEFT_EXPORT const std::error_category& call_category() noexcept;

[[nodiscard]] inline std::error_code make_error_code(call_errc error) noexcept {
  return {static_cast<int>(error), call_category()};
}

}  // namespace weft

template <>
struct std::is_error_code_enum<weft::call_errc> : std::true_type {};
