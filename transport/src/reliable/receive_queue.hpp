#pragma once

#include <cstdint>
#include <span>

#include <weft/memory/fragment.hpp>

#include "links/packet.hpp"
#include "sequence_tracker.hpp"

namespace weft::transport {

/// No packet is sent this far ahead of the first one that is missing.
inline constexpr std::uint64_t reorder_span = 4096;

/// Puts one peer's packets in order, and holds them until they are read.
class receive_queue {
 public:
  enum class outcome : std::uint8_t { in_order, out_of_order, duplicate, refused };

  /// Adds the packets that wait for an earlier one to `set_aside`, while they do.
  explicit receive_queue(std::size_t& set_aside) noexcept : set_aside_{set_aside} {}
  receive_queue(const receive_queue&) = delete;
  receive_queue& operator=(const receive_queue&) = delete;
  ~receive_queue();

  /// Keeps the fragment, which holds `parsed`, unless it is a duplicate or refused. `may_wait`
  /// says whether there is memory for a packet that must wait for an earlier one.
  outcome add(memory::fragment& arrived, const packet& parsed, bool may_wait);

  /// Counts a body, which comes when all before it have been read.
  void skip() noexcept { seen_.insert(next_to_read_++); }

  /// Releases the packet returned before, and returns the frames of the next, or nothing.
  [[nodiscard]] std::span<const std::byte> next() noexcept;

  /// Releases the packets that wait for an earlier one, which will never come. The rest count as
  /// set aside until they have been read.
  void close() noexcept;

  /// Whether it has as much unread as is worth reading at once: a long packet, or a few short ones.
  [[nodiscard]] bool has_enough() const noexcept;
  /// How many packets `next` could return now.
  [[nodiscard]] std::size_t unread() const noexcept { return seen_.expected() - next_to_read_; }
  [[nodiscard]] const sequence_tracker& seen() const noexcept { return seen_; }

 private:
  void keep(std::size_t packets) noexcept;

  std::size_t& set_aside_;
  std::size_t kept_at_close_ = 0;
  sequence_tracker seen_{first_sequence, most_ranges};
  memory::intrusive_list<memory::fragment> waiting_;  // By sequence number.
  memory::intrusive_list<memory::fragment> readable_;
  std::uint64_t next_to_read_ = first_sequence;
  memory::fragment* reading_ = nullptr;
};

}  // namespace weft::transport
