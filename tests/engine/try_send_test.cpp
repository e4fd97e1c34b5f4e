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

// The receiver's window is too small to fetch a copy into.
struct cramped_receiver : two_engines {
  explicit cramped_receiver(options of_sender = {})
      : two_engines{of_sender,
                    {.peer_timeout = of_sender.peer_timeout, .channel_window_bytes = 64 * kib}} {}
};

TEST_CASE_FIXTURE(two_engines, "a copy needs no receive, whichever side closes and however soon") {
  REQUIRE(try_pattern(a, 0, peer::eager_bytes + 1));
  REQUIRE(try_pattern(a, 1, mib));
  REQUIRE(try_pattern(a, 2, 8));
  SUBCASE("a flush") { finish(flush(a)); }
  SUBCASE("the sender closes") { finish(close(a)); }
  SUBCASE("the receiver closes") { finish(close(b)); }
  SUBCASE("both drop their handles") {
    a = b = {};
    until([&] { return far->counters().peers == 0; });
  }
  for (std::uint64_t tag = 0; tag < 3; ++tag) {
    CHECK(holds(finish(receive(*far, any_tag))->owned.bytes(), tag));
  }
}

TEST_CASE_FIXTURE(two_engines, "a copy that is being fetched can be read, put back or discarded") {
  const pending probed = probe(b, any_tag);
  REQUIRE(try_pattern(a, 1, mib));
  REQUIRE(try_pattern(a, 2, 8));
  arrival& first = finish(probed)->probed;
  SUBCASE("read") { CHECK(holds(finish(read(first))->owned.bytes(), 1)); }
  SUBCASE("put back") {
    first = {};
    CHECK(holds(finish(receive(b, any_tag))->owned.bytes(), 1));
  }
  SUBCASE("discarded") { first.discard(); }
  CHECK(finish(receive(b, any_tag))->owned.tag() == 2);
  finish(flush(a));
  until([&] { return b.counters().unread_bytes == 0; });
}

TEST_CASE_FIXTURE(cramped_receiver,
                  "copies keep their place, and a flush or close waits for them") {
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
  cramped_receiver pair{{.send_window_bytes = 3 * mib}};
  std::uint64_t taken = 0;
  for (; taken < 10 && try_pattern(pair.a, taken, mib); ++taken) pair.settle();
  CHECK(taken == 3);
  CHECK(pair.a.counters().queued_bytes >= 3 * mib);
  CHECK(holds(pair.finish(receive(pair.b, 0))->owned.bytes(), 0));
  pair.until([&] { return try_pattern(pair.a, taken, mib); });
}

TEST_CASE_FIXTURE(cramped_receiver, "a close says so if a copy was never received") {
  REQUIRE(try_pattern(a, 1, mib));
  until([&] { return b.counters().unread_bytes > 0; });
  finish(close(b));
  CHECK(ended(close(a)) == eof);
}

TEST_CASE("a copy outlasts its sender's handle, but for no longer than the peer timeout") {
  std::string log;
  options logged = impatient();
  logged.log = [&](std::string_view line) { log += line; };
  cramped_receiver pair{logged};
  REQUIRE(try_pattern(pair.a, 1, mib));
  REQUIRE(try_pattern(pair.a, 2, mib));
  pair.a = {};
  pair.run_for(20ms);
  CHECK(holds(pair.finish(receive(pair.b, 1))->owned.bytes(), 1));
  CHECK(pair.ended(wait_closed(pair.b)) == errc::peer_lost);
  pair.until([&] { return pair.near->counters().queued_bytes == 0; });
  CHECK(log.contains("1048576 bytes that try_send took: " +
                     make_error_code(errc::never_received).message()));
}

}  // namespace
}  // namespace weft::test
