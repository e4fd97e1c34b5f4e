// `try_send` with messages that are too large to go unasked.
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

// Its bytes are overwritten as soon as the call returns.
bool try_pattern(const peer& to, std::uint64_t tag, std::size_t size) {
  bytes data = pattern(size, tag);
  std::error_code error;
  const bool taken = to.try_send(tag, asio::buffer(data), error);
  CHECK(error == success);
  std::ranges::fill(data, std::byte{});
  return taken;
}

TEST_CASE_FIXTURE(two_engines, "try_send reaches an idle receiver at every size up to its limit") {
  for (const std::size_t size :
       {peer::eager_bytes, peer::eager_bytes + 1, 100 * kib, 300 * kib, peer::try_send_bytes}) {
    CAPTURE(size);
    const pending got = receive(b, size);
    REQUIRE(try_pattern(a, size, size));
    CHECK(std::ranges::equal(finish(got)->owned.bytes(), pattern(size, size)));
  }
  CHECK_FALSE(try_pattern(a, 1, peer::try_send_bytes + 1));
}

TEST_CASE_FIXTURE(two_engines, "copies keep their place, and a flush or close waits for them") {
  REQUIRE(try_pattern(a, 1, mib));
  REQUIRE(try_pattern(a, 2, 8));
  pending waiting;
  SUBCASE("a flush") { waiting = flush(a); }
  SUBCASE("a flush on another channel") { waiting = flush(a.channel(1)); }
  SUBCASE("a close") { waiting = close(a); }
  until([&] { return b.counters().unread_bytes > 0; });
  run_for(20ms);
  CHECK_FALSE(waiting.done());
  CHECK(holds(finish(receive(b, any_tag))->owned.bytes(), 1));
  CHECK(finish(receive(b, any_tag))->owned.tag() == 2);
  CHECK(ended(waiting) == success);
}

TEST_CASE("the copies for a receiver that takes none fill one send window, and no more") {
  two_engines pair{{.send_window_bytes = 3 * mib}};
  std::uint64_t taken = 0;
  for (; taken < 10 && try_pattern(pair.a, taken, mib); ++taken) pair.settle();
  CHECK(taken == 3);
  CHECK(pair.a.counters().queued_bytes >= 3 * mib);
  CHECK(holds(pair.finish(receive(pair.b, 0))->owned.bytes(), 0));
  pair.until([&] { return try_pattern(pair.a, taken, mib); });
}

TEST_CASE_FIXTURE(two_engines, "a close says so if a copy was never received") {
  REQUIRE(try_pattern(a, 1, mib));
  until([&] { return b.counters().unread_bytes > 0; });
  finish(close(b));
  CHECK(ended(close(a)) == eof);
}

TEST_CASE("a copy outlasts its sender's handle, but for no longer than the peer timeout") {
  two_engines pair{impatient()};
  REQUIRE(try_pattern(pair.a, 1, mib));
  REQUIRE(try_pattern(pair.a, 2, mib));
  pair.a = {};
  pair.run_for(20ms);
  CHECK(holds(pair.finish(receive(pair.b, 1))->owned.bytes(), 1));
  CHECK(pair.ended(wait_closed(pair.b)) == errc::peer_lost);
  pair.until([&] { return pair.near->counters().queued_bytes == 0; });
}

}  // namespace
}  // namespace weft::test
