// Stamping and checking messages, and waiting for several peers or tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <system_error>

#include <asio/buffer.hpp>
#include <asio/use_awaitable.hpp>

#include "common/stamp.hpp"

namespace weft::tool {

/// A message shorter than the serial number gets as much of it as fits.
[[gnu::always_inline]] inline void stamp(asio::mutable_buffer message, std::uint64_t serial) {
  auto* bytes = static_cast<std::byte*>(message.data());
  if (message.size() >= word) [[likely]]
    return stamp_lines({bytes, message.size()}, serial);
  for (std::size_t at = 0; at < message.size(); ++at)
    bytes[at] = static_cast<std::byte>(serial >> (8 * at));
}

[[gnu::always_inline]] inline void check(asio::const_buffer message, std::uint64_t serial) {
  const auto* bytes = static_cast<const std::byte*>(message.data());
  if (message.size() >= word) [[likely]]
    return check_lines({bytes, message.size()}, serial);
  for (std::size_t at = 0; at < message.size(); ++at) {
    if (bytes[at] != static_cast<std::byte>(serial >> (8 * at))) reject_message();
  }
}

/// Calls `start(index, handler)` for each index of a range, and completes when all those have,
/// with the first `Failure`.
template <class Failure = std::error_code, class Start>
asio::awaitable<void> all_at_once(std::size_t first, std::size_t end, Start start) {
  const auto initiation = [=]<class Handler>(Handler handler) {
    struct progress {
      Handler waiting;
      std::size_t left = 0;
      Failure error;
    };
    const auto shared = std::make_shared<progress>(progress{std::move(handler), end - first, {}});
    for (std::size_t index = first; index < end; ++index) {
      start(index, [shared](const Failure& error, auto&&... /*results*/) {
        if (!shared->error) shared->error = error;
        if (--shared->left == 0) std::move(shared->waiting)(shared->error);
      });
    }
  };
  return asio::async_initiate<decltype(asio::use_awaitable), void(Failure)>(initiation,
                                                                            asio::use_awaitable);
}

}  // namespace weft::tool
