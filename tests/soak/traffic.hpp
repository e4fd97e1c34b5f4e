// The kinds of traffic in a conversation. Each goes on until the connection ends, and throws
// `breach` for whatever the contract rules out.
#pragma once

#include <cstddef>
#include <cstdint>

#include "conversation.hpp"

namespace weft::soak {

/// So many sends can be pending on a channel.
inline constexpr int senders_per_channel = 2;
inline constexpr std::size_t lent_bytes = 512 << 10;

/// A tag names its stream and its number there, and decides the message's size and bytes.
struct stream_tags {
  static constexpr std::uint64_t stream_bits = ~std::uint64_t{0} << 32U;

  stream_tags(const ledger& book, const ledger::side& sender, std::size_t lane) noexcept
      : stream{(book.id << 8U | lane << 1U | (&sender == &book.dialler ? 1U : 0U)) << 32U} {}

  [[nodiscard]] std::uint64_t of(std::uint32_t number) const noexcept { return stream | number; }

  std::uint64_t stream;
};

/// From 0 B to 6 MiB.
[[nodiscard]] std::size_t size_for(std::uint64_t tag);

/// `lane` is an index into `channels`.
task send_messages(conversation& talk, std::size_t lane);
task receive_messages(conversation& talk, std::size_t lane);

/// Fills `memory` with what `access_memory` expects at first, and lends it to the other side.
[[nodiscard]] grant lend(const conversation& talk, const region& memory);
task access_memory(conversation& talk, remote_handle borrowed);

task serve_calls(conversation& talk);
task make_calls(conversation& talk);

}  // namespace weft::soak
