#include <cstdlib>
#include <exception>

#include <doctest/doctest.h>

#include "scenario.hpp"

namespace weft::test {
namespace {

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return text != nullptr ? std::stoull(text) : otherwise;
}

TEST_CASE("the contract holds on every seeded network") {
  const std::uint64_t first = from_environment("WEFT_FIRST_SEED", 0);
  const std::uint64_t count = from_environment("WEFT_SEEDS", 2000);
  coverage reached;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    INFO("replay with WEFT_FIRST_SEED=", seed, " WEFT_SEEDS=1");
    REQUIRE_NOTHROW(run_scenario(seed, reached));
  }
  if (count < 1000) return;
  for (const std::uint64_t times :
       {reached.delivered, reached.aborted_sends, reached.aborted_receives,
        reached.sends_failed_by_close, reached.withdrawn_claims, reached.lost_peers,
        reached.accesses_done, reached.accesses_revoked, reached.retransmits, reached.duplicates,
        reached.resumes, reached.damaged_packets, reached.credit_stalls, reached.failed_sends,
        reached.copied_sends, reached.send_batches_cut, reached.receive_batches_cut}) {
    CHECK(times > 0);
  }
}

TEST_CASE("a seed replays exactly") {
  coverage once;
  coverage again;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    run_scenario(seed, once);
    run_scenario(seed, again);
  }
  CHECK(once == again);
}

}  // namespace
}  // namespace weft::test
