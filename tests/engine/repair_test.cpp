#include <sys/mman.h>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

const bool has_packets = transport_under_test() != "shm";

// Both ways at once, small and large mixed.
void exchange(two_engines& pair, std::uint64_t count, std::size_t large) {
  const auto size_of = [large](std::uint64_t tag) {
    return tag % 50 == 7 ? large : tag * 37 % 5000;
  };
  std::deque<bytes> data;
  std::vector<pending> sends;
  for (std::uint64_t tag = 0; tag < count; ++tag) {
    data.push_back(pattern(size_of(tag), tag));
    for (const peer& from : {pair.a, pair.b}) sends.push_back(send(from, tag, data.back()));
    for (const peer& at : {pair.a, pair.b}) {
      if (tag % 3 != 2) continue;
      for (std::uint64_t next = tag - 2; next <= tag; ++next) {
        const pending got = pair.finish(receive(at, any_tag));
        REQUIRE(got->owned.tag() == next);
        REQUIRE(std::ranges::equal(got->owned.bytes(), data[next]));
      }
    }
  }
  for (const pending& each : sends) REQUIRE(pair.ended(each) == success);
  CHECK(pair.ended(close(pair.a)) == success);
  CHECK(pair.ended(receive(pair.b, any_tag)) == eof);
}

TEST_CASE("traffic goes on through reset after reset" * doctest::skip(!has_connections())) {
  two_engines pair{options{.faults = {.reset = 0.02, .seed = 1}},
                   options{.faults = {.reset = 0.02, .seed = 2}}};
  exchange(pair, 900, 3 * mib);
  CHECK(pair.a.counters().resumes > 10);
}

TEST_CASE("a resumed connection must prove the secret, and finds a closed listener's port" *
          doctest::skip(!has_connections())) {
  two_engines pair{options{.secret = "s", .faults = {.reset = 0.1}}};
  pair.port = {};
  exchange(pair, 90, mib);
  CHECK(pair.b.counters().resumes > 0);
}

// Where weft or libfabric copies such a buffer itself, it gets the signal that any other reader
// would.
TEST_CASE_FIXTURE(two_engines, "a buffer that the kernel cannot use fails both sides" *
                                   doctest::skip(transport_under_test() != "tcp")) {
  const mapping source{4 * mib};
  const mapping space{4 * mib};
  fill(source.span(), 1);
  bool of_the_sender = false;
  SUBCASE("the sender's") { of_the_sender = true; }
  SUBCASE("the receiver's") {}
  const std::span hole = (of_the_sender ? source : space).span().subspan(1200 * kib, 64 * kib);
  REQUIRE(mprotect(hole.data(), hole.size(), PROT_NONE) == 0);

  const pending got = receive(b, 1, space.span());
  const pending sent = send(a, 1, source.span());
  CHECK(ended(of_the_sender ? sent : got) == errc::bad_buffer);
  CHECK(ended(of_the_sender ? got : sent) == errc::peer_lost);
}

// Sequence numbers start 256 packets below the wrap of their 32 bits.
TEST_CASE("each message arrives once and in order across the wrap, whatever the network does" *
          doctest::skip(!has_packets)) {
  const faults bad{.loss = 0.1, .duplication = 0.1, .reordering = 0.1, .corruption = 0.1};
  bool both_sides = false;
  SUBCASE("to one side's packets") {}
  SUBCASE("to all") { both_sides = true; }
  two_engines pair{options{.faults = bad}, options{.faults = both_sides ? bad : faults{}}};
  exchange(pair, 600, 100 * kib);
  CHECK(pair.a.counters().packets_sent > 256);
  CHECK(pair.a.counters().retransmits > 0);
  CHECK(pair.b.counters().duplicates > 0);
  CHECK(pair.far->counters().packets_dropped > 0);
}

TEST_CASE("only the damaged packets of a large message are sent again" *
          doctest::skip(!has_packets)) {
  two_engines pair{options{.faults = {.corruption = 0.02}}, options{}};
  const bytes data = pattern(16 * mib, 1);
  const pending sent = send(pair.a, 1, data);
  CHECK(holds(pair.finish(receive(pair.b, 1))->owned.bytes(), 1));
  pair.finish(sent);
  const peer_counters sender = pair.a.counters();
  CHECK(pair.far->counters().packets_dropped > 0);
  CHECK(sender.retransmits > 0);
  CHECK(sender.retransmits < sender.packets_sent / 5);
}

TEST_CASE("traffic crosses delay, a bottleneck and passing partitions" *
          doctest::skip(!has_packets)) {
  two_engines pair{options{.faults = {.partition = 0.005,
                                      .partition_time = 10ms,
                                      .delay = 500us,
                                      .bottleneck_bytes_per_second = 100 * mib}}};
  exchange(pair, 150, 500 * kib);
  CHECK(pair.a.counters().round_trip > 1ms);
}

}  // namespace
}  // namespace weft::test
