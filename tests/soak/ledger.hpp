// What became of each message, written by both of its processes into memory that they share. It
// does not go through weft, and it outlives a process that is killed.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace weft::soak {

enum class fate : std::uint8_t {
  // Told to the sender.
  sent = 1,
  never_sent = 2,  ///< Aborted, or refused by a close.
  // Seen by the receiver.
  delivered = 4,
  missed = 8,   ///< A later message, or the end, came in its place.
  copied = 16,  ///< By `try_send`.
};

/// One direction of one channel, whose messages are numbered from 0.
///
/// Each side marks a message when it learns its fate. The marks come in either order, so whichever
/// side comes second finds a contradiction.
class stream_ledger {
 public:
  void clear() noexcept;

  /// Numbers the next message.
  std::uint32_t start() noexcept;
  /// Throws `breach` if that contradicts an earlier mark.
  void mark(std::uint32_t number, fate found);
  [[nodiscard]] bool has(std::uint32_t number, fate wanted) const noexcept;
  /// A flush has vouched for the first `count` messages.
  void vouch_for(std::uint32_t count) noexcept;

  [[nodiscard]] std::uint32_t started() const noexcept { return started_; }
  [[nodiscard]] std::uint32_t flushed() const noexcept { return flushed_; }

 private:
  // Marks are reused. A sender never gets this far ahead, since each large message stops it.
  static constexpr std::size_t remembered = 4096;

  std::atomic<std::uint32_t> started_;
  std::atomic<std::uint32_t> flushed_;
  std::array<std::atomic<std::uint8_t>, remembered> marks_{};
};

/// The channels that carry messages.
inline constexpr std::array<std::size_t, 3> channels{0, 1, 40'000};

/// Names one process from its start to its death. Never 0.
using life = std::uint64_t;

/// One connection.
struct ledger {
  /// What one of its two processes does.
  struct side {
    std::atomic<life> holder;  ///< Zero once that process has finished with the ledger.
    std::array<stream_ledger, channels.size()> messages;
    stream_ledger calls;
  };

  std::atomic<std::uint64_t> id;
  std::atomic<bool> closing;  ///< One side has begun to close.
  side dialler;
  side acceptor;
};

}  // namespace weft::soak
