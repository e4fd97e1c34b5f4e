#pragma once

#include <cstdint>
#include <span>

#include <weft/memory/fragment.hpp>

#include "packet.hpp"
#include "sequence_tracker.hpp"

namespace weft::transport {

/// No packet is sent this far ahead of the first one that is missing.
inline constexpr std::uint64_t reorder_span = 4096;

/// Puts one peer's packets in order, and holds them until they are read.
class receive_queue {
 public:
  enum class outcome : std::uint8_t { in_order, out_of_order, duplicate, refused };

  /// Adds the packets that wait for an earlier one to `reordering`, while they do.
  explicit receive_queue(std::size_t& reordering) noexcept : reordering_{reordering} {}
  receive_queue(const receive_queue&) = delete;
  receive_queue& operator=(const receive_queue&) = delete;
  ~receive_queue();

  /// Keeps the fragment, which holds `parsed`, unless it is a duplicate or refused. `may_wait`
  /// says whether there is memory for a packet that must wait for an earlier one.
  outcome add(memory::fragment& arrived, const packet& parsed, bool may_wait);

  /// Releases the packet returned before, and returns the frames of the next, or nothing.
  [[nodiscard]] std::span<const std::byte> next() noexcept;

  /// Releases the packets that wait for an earlier one, which will never come.
  void drop_waiting() noexcept;

  /// How many packets `next` could return now.
  [[nodiscard]] std::size_t unread() const noexcept { return seen_.expected() - next_to_read_; }
  [[nodiscard]] const sequence_tracker& seen() const noexcept { return seen_; }

 private:
  std::size_t& reordering_;
  sequence_tracker seen_{first_sequence, most_ranges};
  memory::intrusive_list<memory::fragment> waiting_;  // By sequence number.
  memory::intrusive_list<memory::fragment> readable_;
  std::uint64_t next_to_read_ = first_sequence;
  memory::fragment* reading_ = nullptr;
};

}  // namespace weft::transport
