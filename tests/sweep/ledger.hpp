// Every message that was offered to weft and what became of it, checked against the contract.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>

#include "runner.hpp"
#include "support/pattern.hpp"

namespace weft::sweep {

/// One direction of one channel of one client's connection.
struct route {
  const health* connection = nullptr;
  bool to_server = true;
  std::size_t channel = 0;

  friend bool operator==(const route&, const route&) = default;
};

/// Each attempt to send has a message of its own, which starts with its number.
struct letter {
  route way;
  std::uint64_t tag = 0;
  test::bytes data;
  const attempt* send = nullptr;
  std::uint64_t asked_at = 0;  ///< When the receive that got it started. Zero until then.
  bool covered = false;        ///< A flush or a close has said that it arrived.
};

class ledger {
 public:
  const letter& write(const route& way, std::uint64_t tag, std::size_t size, const attempt& send);

  void received(const route& way, std::uint64_t tag, std::span<const std::byte> data,
                std::uint64_t asked_at);
  /// For a message that was thrown away unread. No other on its route has its tag.
  void discarded(const route& way, std::uint64_t tag, std::size_t size, std::uint64_t asked_at);
  void flushed(const route& way, const attempt& flush);
  void closed(const route& way);

  /// Once every connection has ended and all that is left has been received.
  void check() const;

 private:
  std::deque<letter> letters_;
};

}  // namespace weft::sweep
