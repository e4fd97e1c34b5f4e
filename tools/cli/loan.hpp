#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <asio/awaitable.hpp>

#include <weft/weft.hpp>

namespace weft::tool {

/// One side's part in the one-sided workloads at one size.
///
/// The server's memory holds two windows, whose extents alternate, so that no two of a message are
/// adjacent. Rounds use the two in turn, so that bytes left from the last round never pass a check.
class loan {
 public:
  /// Throws `std::runtime_error` if a message would have too many extents.
  loan(engine& running, peer other, access direction, std::size_t size, std::size_t extent_bytes);

  [[nodiscard]] bool is_for(access direction, std::size_t size,
                            std::size_t extent_bytes) const noexcept {
    return direction == direction_ && size == size_ && extent_bytes == extent_bytes_;
  }
  [[nodiscard]] std::size_t window() const noexcept { return slots_; }

  /// The client waits for this before it starts its clock.
  asio::awaitable<void> await_grant();
  /// Both throw if a message is wrong.
  asio::awaitable<void> borrow(std::uint64_t rounds);
  asio::awaitable<void> lend(std::uint64_t rounds);

 private:
  [[nodiscard]] asio::mutable_buffer slot(std::size_t index) const noexcept {
    return {local_.data() + (index * size_), size_};
  }
  [[nodiscard]] const std::vector<extent>& extents_of(std::uint64_t round,
                                                      std::size_t index) const {
    return extents_[(round % 2 * slots_) + index];
  }
  [[nodiscard]] std::vector<asio::mutable_buffer> lent_slot(std::uint64_t round,
                                                            std::size_t index) const;
  [[nodiscard]] std::uint64_t serial_of(std::uint64_t rounds, std::uint64_t round,
                                        std::size_t index) const noexcept;

  engine& running_;
  peer other_;
  access direction_;
  std::size_t size_;
  std::size_t extent_bytes_;
  std::size_t slots_;
  std::vector<std::vector<extent>> extents_;
  region local_;
  region lent_;
  remote_handle granted_;
};

}  // namespace weft::tool
