// All that calls need from inside the engine. They move their messages by the public interface, but
// are operations themselves, so that tokens, executors and timeouts work as for any other.
#pragma once

#include <cstddef>
#include <system_error>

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

[[nodiscard]] inline std::size_t largest_owned_message(const operation& pending) noexcept {
  return core::of(pending.target).settings.owned_message_limit_bytes;
}

}  // namespace weft::detail
