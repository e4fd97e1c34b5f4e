#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <weft/remote_handle.hpp>

#include "frames.hpp"

namespace weft::detail {

class connection;

/// How many accesses a peer may have under way. With `extents::most`, this bounds the lender's
/// memory.
inline constexpr std::size_t most_accesses_under_way = 64;

/// Serves one peer's reads and writes of this engine's loans.
class lender {
 public:
  explicit lender(connection& home) noexcept : home_{home} {}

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

  connection& home_;
  std::vector<extent> named_;  // For the next request.
  std::size_t under_way_ = 0;
  std::size_t parts_held_ = 0;
  bool closed_ = false;
};

}  // namespace weft::detail
