// All that calls need from inside the engine. They move their messages by the public interface, but
// are operations themselves, so that tokens, executors and timeouts work as for any other.
#pragma once

#include <cstddef>
#include <system_error>

#include <weft/error.hpp>

#include "../core.hpp"

namespace weft::detail {

/// Has the operation's handler run soon, or destroyed now if its executor has shut down.
inline void complete_layered(operation& ended, std::error_code error) noexcept {
  core& engine = core::of(ended.target);
  engine.complete(ended, error);
  if (!engine.executor) engine.discard_operations();
}

/// Whether the operation's engine has been destroyed, and so is cancelling all that it had.
[[nodiscard]] inline bool engine_gone(const operation& pending) noexcept {
  return core::of(pending.target).abandoned();
}

/// Takes from this side's budget what the operation's channel needs to receive. False if there is
/// no room. Otherwise the peer's sends would be refused, and only the peer would hear of it.
[[nodiscard]] inline bool reserve_for_answers(const operation& pending) {
  inbound& in = pending.target.held->leased->in;
  if (in.ending()) return true;
  receive_window& window = in.lane(pending.target.channel).window;
  if (!window.is_open()) core::of(pending.target).make_room(base_window_bytes);
  return window.open();
}

/// For want of memory, something cannot be sent or read that the other side would wait for.
inline void give_up_on(const handle& other) noexcept {
  if (core::of(other).inherited()) return;
  core::of(other).enter();
  other.held->leased->drop(errc::out_of_memory);
}

[[nodiscard]] inline std::size_t largest_owned_message(const operation& pending) noexcept {
  return core::of(pending.target).settings.owned_message_limit_bytes;
}

}  // namespace weft::detail
