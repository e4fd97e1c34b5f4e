// What a client and a server say around each batch of rounds.
#pragma once

#include <cstdint>
#include <tuple>

#include <weft/serial/record.hpp>

#include "workload.hpp"

namespace weft::tool {

inline constexpr std::uint64_t batch_tag = 0;

struct batch_request {
  workload kind;
  std::uint64_t size;
  std::uint64_t extent_bytes;
  std::uint64_t rounds;

  static constexpr auto fields = std::tuple{&batch_request::kind, &batch_request::size,
                                            &batch_request::extent_bytes, &batch_request::rounds};
};

/// The server has checked the last message.
struct batch_result {
  std::uint64_t retransmits;  ///< The server's, in this batch.

  static constexpr auto fields = std::tuple{&batch_result::retransmits};
};

/// Throws `std::runtime_error` unless the message is one `Record`.
template <class Record>
[[nodiscard]] Record decoded(const message& received) {
  auto bytes = received.bytes();
  const auto record = serial::take<Record>(bytes);
  if (!record || !bytes.empty()) throw std::runtime_error{"the other side is not this weft tool"};
  return *record;
}

}  // namespace weft::tool
