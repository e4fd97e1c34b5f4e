#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <weft/remote_handle.hpp>

#include "grant_table.hpp"
#include "transfers/transfer_receiver.hpp"
#include "transfers/transfer_sender.hpp"

namespace weft::detail {

/// How many accesses a peer may have under way. With `extents::most`, this bounds the server's
/// memory.
inline constexpr std::size_t most_accesses_under_way = 64;

/// Serves one peer's reads and writes of this engine's grants.
class access_server {
 public:
  /// `disconnect` ends the connection, and with it every transfer, before it returns.
  access_server(runtime& engine, grant_table& grants, frame_writer& writer,
                transfer_sender& outgoing, transfer_receiver& incoming, std::uint64_t peer_number,
                std::function<void()> disconnect) noexcept
      : engine_{engine},
        grants_{grants},
        writer_{writer},
        outgoing_{outgoing},
        incoming_{incoming},
        peer_number_{peer_number},
        disconnect_{std::move(disconnect)} {}

  /// `rest` is the packet after the frame. The extents are taken off it.
  [[nodiscard]] verdict on_extents(const extents_frame& frame, std::span<const std::byte>& rest);
  [[nodiscard]] verdict on_request(const request_frame& frame);

  /// Later requests are refused.
  void close() noexcept { closed_ = true; }
  [[nodiscard]] bool idle() const noexcept { return under_way_ == 0; }

 private:
  class served;
  class served_read;
  class served_write;

  outcome_frame::result serve(const request_frame& frame);

  runtime& engine_;
  grant_table& grants_;
  frame_writer& writer_;
  transfer_sender& outgoing_;
  transfer_receiver& incoming_;
  const std::uint64_t peer_number_;
  std::function<void()> disconnect_;
  std::vector<extent> named_;  // For the next request.
  std::size_t under_way_ = 0;
  std::size_t parts_held_ = 0;
  bool closed_ = false;
};

}  // namespace weft::detail
