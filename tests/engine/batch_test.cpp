// Many messages in one operation.
#include <array>

#include <asio/bind_cancellation_slot.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

// An operation that completes with a count.
struct counted : pending {
  [[nodiscard]] auto counting() const {
    return asio::bind_cancellation_slot((*this)->signal.slot(),
                                        [self = *this](std::error_code error, std::size_t count) {
                                          self->got.size = count;
                                          self.completion()(error);
                                        });
  }
  [[nodiscard]] std::size_t count() const { return (*this)->got.size; }
};

// Message `n` has tag `n`, and each slot takes any.
struct window {
  explicit window(const std::vector<std::size_t>& sizes) {
    for (const std::size_t size : sizes) {
      out.push_back({out.size(), asio::buffer(sent.emplace_back(pattern(size, out.size())))});
      in.push_back({any_tag, asio::buffer(spaces.emplace_back(size))});
    }
  }

  counted send_all(const peer& to) {
    counted result;
    to.async_send_all(out, result.counting());
    return result;
  }
  counted receive_all(const receiver& from, std::size_t first = 0) {
    counted result;
    from.async_receive_all(std::span{in}.subspan(first), result.counting());
    return result;
  }
  counted receive_some(const receiver& from, std::size_t first = 0) {
    counted result;
    from.async_receive_some(std::span{in}.subspan(first), result.counting());
    return result;
  }
  void check(std::size_t count, const peer& source) const {
    for (std::size_t index = 0; index < count; ++index) {
      CAPTURE(index);
      REQUIRE(in[index].tag == index);
      REQUIRE(in[index].size == sent[index].size());
      REQUIRE(in[index].source == source);
      REQUIRE((spaces[index] == sent[index]));
    }
  }

  std::deque<bytes> sent;
  std::deque<bytes> spaces;
  std::vector<outgoing> out;
  std::vector<incoming> in;
};

std::vector<std::size_t> mixed_sizes(std::uint64_t seed, std::size_t count) {
  std::mt19937_64 random{seed};
  std::vector<std::size_t> sizes(count);
  for (std::size_t& each : sizes) each = random() % (std::size_t{2} << (random() % 20));
  return sizes;
}

TEST_CASE_FIXTURE(two_engines, "a batch of any sizes arrives whole and in order") {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    window moved{seed < 4 ? mixed_sizes(seed, 100)
                          : std::vector<std::size_t>(seed < 6 ? 5000 : 8, seed < 6 ? 8 : mib)};
    const counted sent = moved.send_all(a);
    if (seed % 2 == 0) run_for(5ms);
    const counted got = moved.receive_all(seed % 3 == 0 ? static_cast<const receiver&>(*far) : b);
    CHECK(ended(got) == success);
    CHECK(ended(sent) == success);
    CHECK(sent.count() == moved.out.size());
    CHECK(got.count() == moved.in.size());
    moved.check(moved.in.size(), b);
  }
  CHECK(a.counters().messages_sent == b.counters().messages_received);
  CHECK(a.counters().bytes_sent == b.counters().bytes_received);
}

TEST_CASE_FIXTURE(two_engines, "an empty batch completes with a count of none") {
  window nothing{{}};
  for (const counted& each :
       {nothing.send_all(a), nothing.receive_all(b), nothing.receive_some(*far)}) {
    CHECK(ended(each) == success);
    CHECK(each.count() == 0);
  }
}

TEST_CASE_FIXTURE(two_engines, "later sends, a flush and a close come after the whole of a batch") {
  window moved{{8, mib, 8, mib, 8}};
  const counted sent = moved.send_all(a);
  send(a, 5, "last");
  const pending flushed = flush(a);
  const pending closed = close(a);
  run_for(5ms);
  CHECK_FALSE(flushed.done());
  for (std::uint64_t tag = 0; tag <= 5; ++tag)
    CHECK(finish(receive(b, any_tag))->owned.tag() == tag);
  for (const pending& each : {pending{sent}, flushed, closed}) CHECK(ended(each) == success);
}

TEST_CASE_FIXTURE(two_engines, "receives with one match are filled in the order of their start") {
  for (const std::size_t size : {8 * kib, 40 * kib, mib, std::size_t{8}}) {
    for (const bool stored : {false, true}) {
      CAPTURE(size);
      CAPTURE(stored);
      const std::size_t third = size < mib ? 40 : 3;
      window moved{std::vector<std::size_t>((3 * third) + 1, size)};
      for (const outgoing& each : moved.out) send(a, each.tag, moved.sent[each.tag]);
      if (stored) run_for(10ms);
      const std::span slots{moved.in};
      const std::array<counted, 3> batches;
      b.async_receive_all(slots.first(third), batches[0].counting());
      const pending between = receive(b, any_tag);
      b.async_receive_all(slots.subspan(third + 1, third), batches[1].counting());
      b.async_receive_all(slots.last(third), batches[2].counting());
      for (const counted& each : batches) finish(each);
      CHECK(finish(between)->owned.tag() == third);
      for (std::size_t index = 0; index < slots.size(); ++index)
        REQUIRE((index == third || slots[index].tag == index));
    }
  }
}

TEST_CASE_FIXTURE(two_engines, "those that follow a batch go on when it is cancelled or fails") {
  window first{{8, 8}};
  window second{{8, 8}};
  const counted leader = first.receive_all(b);
  const counted heir = second.receive_all(b);
  const pending last = receive(b, any_tag);
  leader.cancel();
  second.send_all(a);
  finish(heir);
  second.check(2, b);
  const counted behind = first.receive_all(b);
  const pending follower = receive(b, any_tag);
  close(a);
  for (const pending& each : {last, pending{behind}, follower}) CHECK(ended(each) == eof);
}

TEST_CASE_FIXTURE(two_engines, "a batch gets arrivals that are put back, in whatever order") {
  send(a, 2, "B");
  send(a, 1, "A");
  send(a, 2, "C");
  const std::array probed{finish(probe(b, any_tag)), finish(probe(b, any_tag))};
  settle();
  std::string got = "??";
  std::vector<incoming> slots{{1, asio::buffer(got.data(), 1)}, {2, asio::buffer(&got[1], 1)}};
  const counted both;
  b.async_receive_all(slots, both.counting());
  for (const pending& each : probed) each->probed = {};
  finish(both);
  CHECK(got == "AB");
}

TEST_CASE_FIXTURE(two_engines, "slots that wait again hold no peer from their last use") {
  window moved{{8}};
  moved.send_all(a);
  finish(moved.receive_some(*far));
  const counted again = moved.receive_some(*far);
  b = {};
  CHECK(ended(wait_closed(a)) == success);
  again.cancel();
  CHECK(ended(again) == aborted);
}

TEST_CASE_FIXTURE(two_engines, "total cancellation ends a batch whose first offer is unanswered") {
  window moved{{mib, 8}};
  const counted sent = moved.send_all(a);
  settle();
  sent->signal.emit(asio::cancellation_type::total);
  CHECK(ended(sent) == aborted);
  CHECK(sent.count() == 0);
}

TEST_CASE_FIXTURE(two_engines, "each slot has a tag of its own, and gets the oldest that matches") {
  window moved{{8, 8, 8, 8}};
  moved.send_all(a);
  std::ranges::reverse(moved.in);
  for (std::uint64_t tag = 4; incoming& each : moved.in) each.wanted = --tag;
  finish(moved.receive_all(b));
  std::ranges::reverse(moved.in);
  moved.check(4, b);
}

TEST_CASE_FIXTURE(two_engines, "a message that does not fit ends the batch, and stays queued") {
  window moved{{8, 8, 100, 8}};
  moved.in[2].space = asio::buffer(moved.in[2].space, 99);
  moved.send_all(a);
  const counted got = moved.receive_all(b);
  CHECK(ended(got) == errc::message_too_large);
  CHECK(got.count() == 2);
  CHECK(moved.in[2].size == 100);
  moved.in[2].space = asio::buffer(moved.spaces[2]);
  finish(moved.receive_all(b, 2));
  moved.check(4, b);
}

TEST_CASE_FIXTURE(two_engines, "a batch that outlasts its peer says how far it came") {
  window moved{{8, 8, mib, 8}};
  const counted sent = moved.send_all(a);
  SUBCASE("the receiver closes") {
    settle();
    close(b);
    CHECK(ended(sent) == eof);
  }
  SUBCASE("the sender gives up") {
    sent->signal.emit(asio::cancellation_type::total);
    settle();
    CHECK_FALSE(sent.done());
    sent.cancel();
    CHECK(ended(sent) == aborted);
    CHECK(ended(close(a)) == success);
  }
  CHECK(sent.count() == 2);
  const counted got = moved.receive_all(b);
  CHECK(ended(got) == eof);
  CHECK(got.count() == 2);
  moved.check(2, b);
}

TEST_CASE_FIXTURE(two_engines, "wherever a cancel falls, exactly the counted messages have moved") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    window moved{seed % 2 == 0 ? mixed_sizes(seed, 30) : std::vector<std::size_t>(6, 600 * kib)};
    const std::uint64_t before = b.counters().messages_received;
    const counted sent = moved.send_all(a);
    const counted got = moved.receive_all(b);
    until([&] { return b.counters().messages_received >= before + (seed % 5); });
    if (seed % 3 != 0) sent.cancel();
    got.cancel();
    const std::error_code cut = ended(got);
    CHECK(cut == (got.count() < moved.in.size() ? aborted : success));

    const counted rest = moved.receive_all(b, got.count());
    const std::error_code error = ended(sent);
    CHECK(error == (sent.count() < moved.out.size() ? aborted : success));
    finish(flush(a));
    settle();
    until([&] { return b.counters().messages_received >= before + sent.count(); });
    rest.cancel();
    CHECK(ended(rest) == (sent.count() < moved.out.size() ? aborted : success));
    REQUIRE(got.count() + rest.count() == sent.count());
    moved.check(sent.count(), b);
    REQUIRE(b.counters().unread_bytes == 0);
  }
}

TEST_CASE_FIXTURE(two_engines, "receive_some waits for one, and takes what else is there") {
  window moved{{8, 8, 8, 8, mib, 8}};
  const counted first = moved.receive_some(*far);
  run_for(5ms);
  CHECK_FALSE(first.done());
  send(a, 0, moved.sent[0]);
  CHECK(ended(first) == success);
  CHECK(first.count() == 1);

  for (std::uint64_t tag = 1; tag < 6; ++tag) send(a, tag, moved.sent[tag]);
  settle();
  for (std::size_t next = 1; const std::size_t expected : {3U, 2U}) {
    const counted more = moved.receive_some(b, next);
    CHECK(ended(more) == success);
    REQUIRE(more.count() == expected);
    next += expected;
  }
  moved.check(6, b);
}

TEST_CASE_FIXTURE(two_engines, "a long batch of stored messages lets other handlers run") {
  window moved{std::vector<std::size_t>(1000, peer::eager_bytes)};
  finish(moved.send_all(a));
  settle();
  const counted got = moved.receive_all(b);
  CHECK(b.counters().unread_bytes > 0);
  finish(got);
  moved.check(1000, b);
}

TEST_CASE_FIXTURE(two_engines, "a batch keeps its regions, and ends with its engine") {
  region used = far->allocate(100);
  std::vector<incoming> slots{{1, asio::mutable_buffer{}}, {2, used.buffer()}};
  const counted got;
  b.async_receive_all(slots, got.counting());
  const pending released = release(used);
  send(a, 1, "");
  settle();
  CHECK_FALSE(released.done());
  far.reset();
  CHECK(ended(got) == aborted);
  CHECK(got.count() == 1);
}

}  // namespace
}  // namespace weft::test
