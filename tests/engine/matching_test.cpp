#include "support/engine_test.hpp"

namespace weft::test {
namespace {

TEST_CASE_FIXTURE(two_engines, "empty buffers and sequences each make one message, in order") {
  const std::string text = "abcdef";
  send(a, 0, std::span<const std::byte>{});
  send(a, 1, std::vector<asio::const_buffer>{});
  send(a, 2, {{}, {text.data(), 2}, {}, {&text[2], 4}, {}});
  for (const std::uint64_t tag : {0U, 1U}) {
    const pending got = finish(receive(b, any_tag, std::span<std::byte>{}));
    CHECK(got->got.tag == tag);
    CHECK(got->got.size == 0);
  }
  std::string into = "......";
  finish(receive(b, any_tag, {{}, {into.data(), 5}, {}, {&into[5], 1}}));
  CHECK(into == text);
}

TEST_CASE_FIXTURE(two_engines, "an engine sends to itself") {
  const peer self = finish(connect(*far, port.address()))->connected;
  const peer other_end = finish(accept(port))->connected;
  const bytes large = pattern(mib, 1);
  send(self, 1, "small");
  const pending sent = send(self, 2, large);
  CHECK(next_text(other_end) == "small");
  CHECK(holds(finish(receive(other_end, any_tag))->owned.bytes(), 1));
  CHECK(ended(sent) == success);
}

TEST_CASE_FIXTURE(two_engines,
                  "every size arrives whole, whether its receive comes first or last") {
  std::vector<std::size_t> sizes{1, 7, 1433, 1434, 2009, 2010, 262617, 262618, 525264, 525265};
  for (std::size_t edge = 512; edge <= mib; edge *= 2) sizes.insert(sizes.end(), {edge, edge + 1});
  for (const std::size_t size : sizes) {
    CAPTURE(size);
    const bytes data = pattern(size, size);
    bytes early(size + 1);
    bytes late(size);
    const pending posted = receive(b, 1, early);
    send(a, 1, data);
    const pending second = send(a, 2, data);
    settle();
    CHECK(finish(receive(b, 2, late))->got.size == size);
    CHECK(finish(posted)->got.size == size);
    finish(second);
    CHECK(early.back() == std::byte{});
    early.pop_back();
    CHECK(early == data);
    CHECK(late == data);
  }
}

TEST_CASE_FIXTURE(two_engines, "sequences of any shape meet, in small and large messages") {
  std::mt19937 random{1};
  const auto cut = [&]<class Buffer>(bytes& whole, std::vector<Buffer> parts) {
    for (std::size_t at = 0; at < whole.size(); at += parts.back().size()) {
      const std::size_t most = random() % 3 == 0 ? 300 * kib : 3000;
      parts.emplace_back(&whole[at], std::min(random() % most, whole.size() - at));
    }
    return parts;
  };
  for (const std::size_t size : {5 * kib, 60 * kib, 700 * kib, 5 * mib, 5 * mib + 1}) {
    bytes data = pattern(size, size);
    bytes into(size);
    const pending sent = send(a, 1, cut(data, std::vector<asio::const_buffer>{}));
    finish(receive(b, 1, cut(into, std::vector<asio::mutable_buffer>{})));
    finish(sent);
    CHECK(into == data);
  }
}

TEST_CASE_FIXTURE(two_engines, "a message too large for its buffer says so, and stays queued") {
  for (const std::size_t size : {2 * kib, mib}) {
    const bytes data = pattern(size, 3);
    bytes space = pattern(size, 4);
    const pending sent = send(a, 9, data);
    const pending refused = receive(*far, any_tag, std::span{space}.first(kib));
    CHECK(ended(refused) == errc::message_too_large);
    CHECK(refused->got.size == size);
    CHECK(refused->got.tag == 9);
    CHECK(refused->got.source == b);

    std::error_code error;
    const auto tried = b.try_receive(9, asio::buffer(space.data(), kib), error);
    CHECK(error == errc::message_too_large);
    CHECK(tried.value().size == size);
    CHECK(holds(space, 4));

    finish(receive(b, 9, space));
    finish(sent);
    CHECK(space == data);
  }
}

TEST_CASE("an owning receive refuses a message over its limit, which a buffer can still take") {
  two_engines pair{options{.owned_message_limit_bytes = 100}};
  const bytes data = pattern(101, 1);
  send(pair.a, 1, data);
  const pending refused = receive(pair.b, 1);
  CHECK(pair.ended(refused) == errc::message_too_large);
  CHECK(refused->owned.size() == 101);
  CHECK(refused->owned.bytes().empty());
  bytes space(101);
  pair.finish(receive(pair.b, 1, space));
  CHECK(space == data);
}

TEST_CASE_FIXTURE(two_engines, "an unmatched large message blocks nothing behind it") {
  const bytes large = pattern(8 * mib, 1);
  const bytes medium = pattern(60 * kib, 1);
  send(a, 0, "first");
  const pending waiting = send(a, 1, large);
  for (int count = 0; count < 1000; ++count) send(a, 1, medium);
  send(a, 0, "second");
  CHECK(next_text(b, 0) == "first");
  CHECK(next_text(b, 0) == "second");
  CHECK_FALSE(waiting.done());
}

TEST_CASE_FIXTURE(two_engines, "both sides send large messages while they receive") {
  const bytes from_a = pattern(64 * mib, 1);
  const bytes from_b = pattern(64 * mib, 2);
  bytes at_a(from_b.size());
  bytes at_b(from_a.size());
  for (const pending& each :
       {send(a, 1, from_a), send(b, 1, from_b), receive(a, 1, at_a), receive(b, 1, at_b)}) {
    finish(each);
  }
  CHECK(holds(at_a, 2));
  CHECK(holds(at_b, 1));
}

TEST_CASE_FIXTURE(two_engines, "the oldest receive wins, whether exact, masked or for any peer") {
  const std::vector<pending> posted{receive(b, 0x99), receive(*far, match{0x10, 0xf0}),
                                    receive(b, 0x12), receive(b, any_tag), receive(*far, 0x12)};
  for (const char* text : {"1", "2", "3", "4"}) send(a, 0x12, text);
  for (std::size_t index = 1; index < posted.size(); ++index) {
    CHECK(finish(posted[index])->owned.text() == std::to_string(index));
    CHECK(posted[index]->owned.source() == b);
  }
  CHECK_FALSE(posted[0].done());
}

TEST_CASE_FIXTURE(two_engines, "a mask picks the oldest message that it accepts") {
  send(a, 0x21, "other");
  send(a, 0x13, "older");
  send(a, 0x11, "younger");
  finish(flush(a));
  CHECK(next_text(b, match{0x10, 0xf0}) == "older");
  CHECK(next_text(*far, match{0x10, 0xf0}) == "younger");
  CHECK(next_text(b) == "other");
}

TEST_CASE_FIXTURE(two_engines, "tens of thousands of waiting tags match in any order") {
  constexpr std::uint64_t count = 30'000;
  std::vector<pending> posted;
  for (std::uint64_t tag = 0; tag < count; ++tag) posted.push_back(receive(b, tag << 20U));
  for (std::uint64_t tag = 2 * count; tag-- > 0;) send(a, tag << 20U, "");
  finish(flush(a));
  for (std::uint64_t tag = 0; tag < 2 * count; ++tag) {
    const pending got = tag < count ? posted[tag] : receive(*far, tag << 20U);
    REQUIRE(finish(got)->owned.tag() == tag << 20U);
  }
}

TEST_CASE_FIXTURE(two_engines, "channels neither steal from nor block each other") {
  const bytes filler(16 * kib);
  pending last;
  for (int count = 0; count < 2000; ++count) last = send(a.channel(1), 5, filler);
  send(a.channel(2), 5, "two");
  send(a, 5, "zero");
  CHECK(next_text(b) == "zero");
  const pending got = finish(receive(far->channel(2), any_tag));
  CHECK(got->owned.text() == "two");
  CHECK_FALSE(last.done());

  send(got->owned.source(), 6, "reply");
  CHECK(next_text(a.channel(2)) == "reply");
  CHECK_THROWS_AS(static_cast<void>(a.channel(65536)), std::out_of_range);
}

TEST_CASE_FIXTURE(two_engines,
                  "a probe claims its message until it is read, dropped or discarded") {
  enum class fate : std::uint8_t { read, read_into_too_little, dropped_after_a_younger, discarded };
  for (const std::size_t size : {std::size_t{10}, mib}) {
    for (const fate tried :
         {fate::read, fate::read_into_too_little, fate::dropped_after_a_younger, fate::discarded}) {
      CAPTURE(size);
      CAPTURE(tried);
      const bytes first = pattern(size, 1);
      const bytes second = pattern(size, 2);
      const pending sent = send(a, 1, first);
      const pending behind = send(a, 1, second);
      arrival claimed = std::move(finish(probe(b, 1))->probed);
      CHECK(claimed.size() == size);
      CHECK(claimed.tag() == 1);
      CHECK(claimed.source() == b);
      const auto is = [&](const pending& got, std::uint64_t seed) {
        return finish(got)->owned.size() == size && holds(got->owned.bytes(), seed);
      };

      if (tried == fate::read) {
        CHECK(is(receive(b, 1), 2));
        CHECK(is(read(claimed), 1));
        CHECK_THROWS_AS(claimed.discard(), std::logic_error);
      } else if (tried == fate::read_into_too_little) {
        bytes space(size - 1);
        CHECK(ended(read(claimed, space)) == errc::message_too_large);
        CHECK(is(receive(b, 1), 1));
      } else if (tried == fate::dropped_after_a_younger) {
        arrival younger = std::move(finish(probe(*far, 1))->probed);
        const pending waiting = receive(b, 1);
        younger = {};
        claimed = {};
        CHECK(is(waiting, 1));
      } else {
        claimed.discard();
      }
      if (tried != fate::read) CHECK(is(receive(b, 1), 2));
      CHECK(ended(sent) == success);
      CHECK(ended(behind) == success);
    }
  }
}

TEST_CASE_FIXTURE(two_engines, "the calls that never suspend overtake nothing") {
  std::error_code error;
  std::string space(8, ' ');
  CHECK_FALSE(b.try_receive(any_tag, asio::buffer(space), error));
  CHECK(error == success);

  const pending waiting = receive(b, 1);
  CHECK(a.try_send(1, asio::buffer("older", 5), error));
  CHECK(a.try_send(1, asio::buffer("younger", 7), error));
  std::optional<receipt> got;
  until([&] { return got || (got = far->try_receive(1, asio::buffer(space), error)); });
  CHECK(space == "younger ");
  CHECK(got->source == b);
  CHECK(finish(waiting)->owned.text() == "older");

  const bytes large(peer::try_send_bytes + 1);
  CHECK_FALSE(a.try_send(1, asio::buffer(large), error));
  const bytes filler(16 * kib);
  for (int count = 0; count < 10; ++count) send(a, 2, filler);
  CHECK_FALSE(a.try_send(1, asio::buffer("x", 1), error));
  CHECK(error == success);
}

TEST_CASE_FIXTURE(two_engines, "counters follow the traffic of each peer and of the engine") {
  const bytes large(mib);
  send(a, 1, "12345");
  const pending sent = send(a, 1, large);
  until([&] { return b.counters().unread_bytes > 0; });
  next_text(b);
  next_text(b);
  finish(sent);
  finish(flush(a));
  CHECK(a.counters().messages_sent == 2);
  CHECK(a.counters().bytes_sent == mib + 5);
  CHECK(b.counters().bytes_received == mib + 5);
  CHECK(b.counters().unread_bytes == 0);
  CHECK(far->counters().peers == 1);

  finish(close(a));
  finish(wait_closed(b));
  b = {};
  run_for(1ms);
  CHECK(far->counters().peers == 0);
  CHECK(far->counters().messages_received == 2);
  CHECK(far->counters().budget_bytes_promised == 0);
  CHECK(far->counters().fragments_in_use == 0);
}

TEST_CASE_FIXTURE(two_engines,
                  "sizes past 2^31 and 2^32 arrive exactly" * doctest::test_suite("slow")) {
  for (const std::size_t size : {(std::size_t{1} << 31) + 1, (std::size_t{1} << 32) + 1}) {
    const mapping data{size};
    const mapping space{size};
    fill(data.span(), size);
    const pending sent = send(a, 1, data.span());
    CHECK(finish(receive(b, 1, space.span()))->got.size == size);
    finish(sent);
    CHECK(holds(space.span(), size));
  }
}

}  // namespace
}  // namespace weft::test
