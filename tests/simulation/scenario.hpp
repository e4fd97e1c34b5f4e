#pragma once

#include <cstdint>

namespace weft::test {

/// How often the rare things happened, as proof that the runs reach them.
struct coverage {
  std::uint64_t delivered = 0;
  std::uint64_t aborted_sends = 0;
  std::uint64_t aborted_receives = 0;
  std::uint64_t sends_failed_by_close = 0;
  std::uint64_t withdrawn_claims = 0;
  std::uint64_t accesses_done = 0;
  std::uint64_t accesses_revoked = 0;
  std::uint64_t lost_peers = 0;
  std::uint64_t retransmits = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t resumes = 0;
  std::uint64_t damaged_packets = 0;
  std::uint64_t credit_stalls = 0;
  std::uint64_t failed_sends = 0;
  std::uint64_t copied_sends = 0;
  std::uint64_t send_batches_cut = 0;
  std::uint64_t receive_batches_cut = 0;

  friend bool operator==(const coverage&, const coverage&) = default;
};

/// Runs a few engines through random sends, receives, cancels and closes on a faulty network, calms
/// the network, and checks the contract. Throws if it was broken. All follows from `seed`.
void run_scenario(std::uint64_t seed, coverage& reached);

}  // namespace weft::test
