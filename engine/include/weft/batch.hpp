// Many messages in one operation.
#pragma once

#include <cstddef>
#include <cstdint>

#include <asio/buffer.hpp>

#include <weft/match.hpp>
#include <weft/peer.hpp>

namespace weft {

/// One message of `peer::async_send_all`.
struct outgoing {
  std::uint64_t tag = 0;
  asio::const_buffer data{};
};

/// One receive of `async_receive_all` or `async_receive_some`, and then what it got.
struct incoming {
  match wanted = any_tag;
  asio::mutable_buffer space{};

  std::uint64_t tag = 0;
  std::size_t size = 0;
  peer source{};  ///< On the channel that the message came by.
};

}  // namespace weft
