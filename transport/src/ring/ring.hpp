// One direction of a segment: a queue of packets, written and read in place, with no lock.
//
// A packet starts on a cache line, with its size in the first word. The reader polls that word, so
// a small packet crosses between the cores as one line. It is zero until the packet is whole: the
// writer clears the word after each packet before it publishes that packet.
//
// Positions count bytes from the beginning of time, and each side keeps its own.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/memory/prefetch.hpp>

#include "segment.hpp"

namespace weft::transport::ring {

using memory::line_bytes;

inline constexpr std::size_t size_word_bytes = sizeof(std::uint64_t);
/// Long messages go in pieces of this size, so that one core reads a piece while the other writes
/// the next. Two 16 KiB messages fit.
inline constexpr std::size_t ring_packet_bytes = (32 << 10) + line_bytes - size_word_bytes;

/// What a packet of `bytes` takes of the ring.
[[nodiscard]] constexpr std::size_t footprint(std::size_t bytes) noexcept {
  return (size_word_bytes + bytes + line_bytes - 1) / line_bytes * line_bytes;
}

[[nodiscard]] inline std::atomic_ref<std::uint64_t> size_word(std::byte* ring,
                                                              std::uint64_t position) noexcept {
  return std::atomic_ref{*reinterpret_cast<std::uint64_t*>(ring + (position % ring_bytes))};
}

class writer {
 public:
  writer(std::byte* ring, const signals& of_reader) noexcept : ring_{ring}, reader_{of_reader} {}

  /// Whether packets with this footprint in all can be written now.
  [[nodiscard]] bool has_room(std::size_t bytes) noexcept {
    return written_ + bytes + line_bytes <= writable_ || make_room(written_ + bytes + line_bytes);
  }
  /// The size of a whole packet if one is known to fit, and otherwise none.
  [[nodiscard]] std::size_t room_at_hand() const noexcept {
    return written_ + footprint(ring_packet_bytes) + line_bytes <= writable_ ? ring_packet_bytes
                                                                             : 0;
  }
  /// Whether it was the machine that had none.
  [[nodiscard]] bool out_of_memory() const noexcept { return out_of_memory_; }

  [[nodiscard]] std::byte* next_packet() const noexcept {
    return ring_ + (written_ % ring_bytes) + size_word_bytes;
  }

  void publish(std::size_t bytes) noexcept {
    const std::uint64_t start = written_;
    written_ += footprint(bytes);
    ++packets_;
    if (written_ != cleared_) size_word(ring_, written_).store(0, std::memory_order_relaxed);
    size_word(ring_, start).store(bytes, std::memory_order_release);
    // Should the next packet be one line long, it need not wait for this store.
    cleared_ = written_ + (2 * line_bytes) <= writable_ ? written_ + line_bytes : 0;
    if (cleared_ != 0) size_word(ring_, cleared_).store(0, std::memory_order_relaxed);
    // If it is as long as this one, it need not wait for the reader to give up its lines either.
    memory::prefetch<true>(ring_ + (written_ % ring_bytes) + (2 * line_bytes), footprint(bytes));
  }

  [[nodiscard]] std::uint64_t packets() const noexcept { return packets_; }
  [[nodiscard]] std::uint64_t released_packets() const noexcept {
    return std::min(reader_.released_packets.load(std::memory_order_acquire), packets_);
  }
  [[nodiscard]] std::size_t queued_bytes() const noexcept { return written_ - released_bytes(); }

  /// If the ring is empty, gives back all its memory but the page that the reader is watching.
  void shrink() noexcept;

 private:
  // A reader that claims the impossible gets no more packets, and is found to have stalled.
  [[nodiscard]] std::uint64_t released_bytes() const noexcept {
    const std::uint64_t claimed = reader_.released_bytes.load(std::memory_order_acquire);
    return claimed <= written_ && written_ - claimed <= ring_bytes ? claimed : 0;
  }
  bool make_room(std::uint64_t end) noexcept;

  std::byte* ring_;
  const signals& reader_;
  std::uint64_t written_ = 0;
  std::uint64_t packets_ = 0;
  std::uint64_t cleared_ = 0;   // Where a size word is known to be zero.
  std::uint64_t writable_ = 0;  // Up to here the ring is free, and has memory.
  std::uint64_t populated_from_ = 0;
  std::uint64_t populated_to_ = page_bytes();
  bool out_of_memory_ = false;
};

class reader {
 public:
  reader(std::byte* ring, signals& mine) noexcept : ring_{ring}, mine_{mine} {}

  /// The size that the writer claims for the next packet, or zero.
  [[nodiscard]] std::uint64_t peek() const noexcept {
    return size_word(ring_, taken_).load(std::memory_order_acquire);
  }

  /// `bytes` is what `peek` gave, and no more than a packet.
  [[nodiscard]] std::span<const std::byte> take(std::size_t bytes) noexcept {
    const std::byte* first = ring_ + (taken_ % ring_bytes) + size_word_bytes;
    memory::prefetch<false>(first - size_word_bytes + line_bytes, footprint(bytes) - line_bytes);
    taken_ += footprint(bytes);
    ++packets_;
    return {first, bytes};
  }

  /// Lets the writer have the packet last taken. False if it has it already.
  bool release() noexcept {
    if (released_ == taken_) return false;
    released_ = taken_;
    mine_.released_bytes.store(released_, std::memory_order_release);
    mine_.released_packets.store(packets_, std::memory_order_release);
    return true;
  }

  [[nodiscard]] std::uint64_t packets() const noexcept { return packets_; }
  [[nodiscard]] std::uint64_t position() const noexcept { return taken_; }

 private:
  std::byte* ring_;
  signals& mine_;
  std::uint64_t taken_ = 0;
  std::uint64_t released_ = 0;
  std::uint64_t packets_ = 0;
};

}  // namespace weft::transport::ring
