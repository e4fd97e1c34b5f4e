// Stamping, checking and moving a window of messages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <system_error>

#include <asio/buffer.hpp>
#include <asio/use_awaitable.hpp>

namespace weft::tool {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t word = sizeof(std::uint64_t);

/// Up to 64 messages, and up to 16 MiB, in flight.
inline std::size_t window_for(std::size_t size) {
  return std::clamp<std::size_t>((16 << 20) / std::max<std::size_t>(size, 1), 1, 64);
}

inline void stamp(asio::mutable_buffer message, std::uint64_t serial) {
  auto* bytes = static_cast<std::byte*>(message.data());
  if (message.size() > 0 && message.size() < word) std::memcpy(bytes, &serial, message.size());
  for (std::size_t at = 0; at + word <= message.size(); at += cache_line) {
    std::memcpy(bytes + at, &serial, word);
  }
}

inline void check(asio::const_buffer message, std::uint64_t serial) {
  const auto* bytes = static_cast<const std::byte*>(message.data());
  std::uint64_t wrong = 0;
  if (message.size() > 0 && message.size() < word &&
      std::memcmp(bytes, &serial, message.size()) != 0)
    wrong = 1;
  for (std::size_t at = 0; at + word <= message.size(); at += cache_line) {
    std::uint64_t found = 0;
    std::memcpy(&found, bytes + at, word);
    wrong |= found ^ serial;
  }
  if (wrong != 0) throw std::runtime_error{"a message arrived damaged or out of order"};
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
