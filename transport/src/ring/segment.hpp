// The shared memory of one pair of peers:  | signals | ring 0 | ring 1 |
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <weft/memory/pages.hpp>
#include <weft/transport/descriptor.hpp>

namespace weft::transport::ring {

/// Small enough that a ring, and what is copied to and from it, stay in a core's own cache.
inline constexpr std::size_t ring_bytes = 512 << 10;

/// What one side tells the other, apart from packets. Nothing in it can be trusted.
struct signals {
  /// Processors fetch cache lines in pairs.
  static constexpr std::size_t apart = 128;

  // What the other side is to ring the doorbell for. It clears this when it does.
  static constexpr std::uint32_t for_packets = 1;
  static constexpr std::uint32_t for_room = 2;

  alignas(apart) std::atomic<std::uint64_t> released_bytes;
  std::atomic<std::uint64_t> released_packets;
  alignas(apart) std::atomic<std::uint32_t> waits;
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

/// The side that dials writes ring 0.
enum class side : std::uint8_t { dialler = 0, listener = 1 };

/// A mapping of that memory. Each ring is mapped twice in a row, so that no packet has to wrap.
class segment {
 public:
  /// Makes the memory, which has no name and can never change size. Throws `std::system_error`.
  [[nodiscard]] static descriptor create();

  /// Throws `std::system_error` unless `file` is such memory, and can be mapped.
  segment(const descriptor& file, side mine);

  [[nodiscard]] signals& mine() const noexcept { return *mine_; }
  [[nodiscard]] signals& theirs() const noexcept { return *theirs_; }
  [[nodiscard]] std::byte* outgoing() const noexcept { return outgoing_; }
  [[nodiscard]] std::byte* incoming() const noexcept { return incoming_; }

 private:
  memory::pages mapped_;
  signals* mine_;
  signals* theirs_;
  std::byte* outgoing_;
  std::byte* incoming_;
};

/// Gives whole pages their memory now. False if there is none; touching them could then be SIGBUS.
[[nodiscard]] bool populate(std::byte* first, std::size_t bytes) noexcept;
/// Takes it away again, from both sides. They read as zeros.
void depopulate(std::byte* first, std::size_t bytes) noexcept;

[[nodiscard]] std::size_t page_bytes() noexcept;

}  // namespace weft::transport::ring
