#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <asio/cancellation_signal.hpp>

#include <weft/detail/serving.hpp>
#include <weft/memory/attempt.hpp>

#include "wire.hpp"

namespace weft::detail {

struct awaiting_turn;
struct held_by_peer;

/// A call on its server, from its request until its answer has left or its handler has given up.
struct served_call : invocation,
                     memory::keyed_hooks<served_call>,
                     memory::list_hook<awaiting_turn>,
                     memory::list_hook<held_by_peer> {
  explicit served_call(std::uint64_t call_id) noexcept : id{call_id} {}

  /// Sets an answer that is not a reply. If there is no memory for the reason, it has none.
  void fail(call_part why, std::string_view reason = {}) noexcept {
    answer = why;
    static_cast<void>(
        memory::attempt([&] { failure_text = reason.substr(0, longest_failure_text); }));
  }
  void fail(call_part why, std::error_code reason) noexcept {
    answer = why;
    static_cast<void>(memory::attempt([&] { fail(why, reason.message()); }));
  }

  const std::uint64_t id;
  arrival large_request;  ///< It moves only when the call has its turn.
  message request;

  call_part answer = call_part::reply;
  std::string failure_text;

  bool open = true;  ///< Its caller awaits the answer, and it has a place in the window.
  bool cancelled = false;
  asio::cancellation_signal* activity = nullptr;  ///< Cancels its handler, or its answer's send.
  asio::cancellation_signal stop_sending;
};

/// A call that has its turn. The pointer keeps the call alive too.
struct call_turn {
  std::shared_ptr<served_peer> from;
  served_call* call = nullptr;
};

}  // namespace weft::detail
