#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "batch_socket.hpp"

namespace weft::transport::udp {

/// Where datagrams go, and from which socket.
struct course {
  const batch_socket& from;
  socket_address to;
};

/// Gathers consecutive datagrams of one course and one size into a batch.
class batcher {  // NOLINT(*-member-init): the bytes are written before they are read
 public:
  /// Takes a copy, which leaves by the next `flush`. `way` must live until then.
  void add(const course& way, std::span<const std::byte> datagram) noexcept {
    if (&way != way_ || datagram.size() > stride_) flush();
    if (way_ == nullptr) stride_ = datagram.size();
    way_ = &way;
    std::ranges::copy(datagram, &bytes_[size_]);
    size_ += datagram.size();
    const bool full = size_ + stride_ > std::min(batch_bytes, batch_datagrams * stride_);
    if (full || datagram.size() < stride_) flush();
  }

  void flush() noexcept {
    if (way_ == nullptr) return;
    way_->from.send({std::span{bytes_}.first(size_), stride_}, way_->to);
    way_ = nullptr;
    size_ = 0;
  }

 private:
  const course* way_ = nullptr;
  std::size_t stride_ = 0;
  std::size_t size_ = 0;
  std::array<std::byte, batch_bytes> bytes_;
};

}  // namespace weft::transport::udp
