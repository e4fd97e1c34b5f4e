#include <malloc.h>

#include <unordered_map>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

// Sends `count` numbered messages, as many at a time as `at_once`.
class flood {
 public:
  flood(peer to, std::size_t size, std::uint64_t count, int at_once)
      : to_{std::move(to)}, data_{pattern(size, 7)}, count_{count} {
    for (int each = 0; each < at_once; ++each) next();
  }
  std::uint64_t completed = 0;

 private:
  void next() {
    if (started_ == count_) return;
    to_.async_send(started_++, asio::buffer(data_), [this](std::error_code error) {
      if (error) return;
      ++completed;
      next();
    });
  }

  peer to_;
  bytes data_;
  std::uint64_t count_;
  std::uint64_t started_ = 0;
};

std::size_t heap_bytes() {
  const auto usage = mallinfo2();
  return usage.uordblks + usage.hblkhd;
}

TEST_CASE("a flood that nobody reads stays in budget, delays no other peer, and is all there") {
  constexpr std::size_t window = mib;
  for (const std::size_t size : {std::size_t{0}, std::size_t{8}, 16 * kib, 40 * kib, 200 * kib}) {
    CAPTURE(size);
    const std::uint64_t count = size < kib ? 60'000 : 400;
    two_engines pair{options{.channel_window_bytes = window, .send_window_bytes = window}};
    const std::size_t before = heap_bytes();
    const flood sender{pair.a, size, count, 16};
    for (std::uint64_t seen = count; seen != sender.completed;) {
      seen = sender.completed;
      pair.settle();
      pair.settle();
    }
    CHECK(sender.completed < count);
    CHECK(pair.b.counters().unread_bytes <= window);
    CHECK(pair.a.counters().queued_bytes <= 2 * window);
    CHECK(heap_bytes() < before + (16 * window));

    const engine third{pair.io.get_executor()};
    send(pair.finish(connect(third, pair.port.address()))->connected, 1, "unhindered");
    CHECK(pair.next_text(pair.finish(accept(pair.port))->connected) == "unhindered");

    for (std::uint64_t tag = 0; tag < count; ++tag) {
      const pending got = pair.finish(receive(pair.b, any_tag));
      REQUIRE(got->owned.tag() == tag);
      REQUIRE(got->owned.size() == size);
      REQUIRE(holds(got->owned.bytes(), 7));
    }
    pair.until([&] { return sender.completed == count; });
    if (size <= peer::eager_bytes) CHECK(pair.a.counters().stalled_for_credit > 0ns);
  }
}

TEST_CASE("many floods together stay in the engine's budget, and a newcomer still gets in") {
  constexpr std::size_t budget = 8 * mib;
  two_engines pair{options{}, options{.receive_budget_bytes = budget}};
  std::deque<flood> floods;
  for (int count = 0; count < 8; ++count) {
    floods.emplace_back(pair.finish(connect(*pair.near, pair.port.address()))->connected, 4 * kib,
                        5000, 4);
    pair.settle();
  }
  pair.until([&] { return pair.far->counters().unread_bytes > budget / 3; });
  pair.settle();
  CHECK(pair.far->counters().unread_bytes <= pair.far->counters().budget_bytes_promised);
  CHECK(pair.far->counters().budget_bytes_promised <= budget);
  send(pair.finish(connect(*pair.near, pair.port.address()))->connected, 1 << 20, "newcomer");
  CHECK(pair.next_text(*pair.far, 1 << 20) == "newcomer");
}

TEST_CASE("a peer or a channel that the budget has no room for is refused by name") {
  two_engines pair{options{}, smallest_legal()};
  CHECK(pair.ended(send(pair.a.channel(1), 1, "no room")) == errc::budget_exhausted);
  CHECK(pair.ended(connect(*pair.near, pair.port.address())) == errc::budget_exhausted);
  send(pair.a, 1, "still works");
  CHECK(pair.next_text(pair.b) == "still works");
  CHECK(pair.ended(flush(pair.a)) == success);
}

TEST_CASE("a receive behind a window full of other messages fails, and loses nothing") {
  options chosen = impatient();
  chosen.channel_window_bytes = 64 * kib;
  two_engines pair{chosen};
  const bytes filler(8 * kib);
  for (int count = 0; count < 20; ++count) send(pair.a, 1, filler);
  send(pair.a, 2, "behind");
  CHECK(pair.ended(receive(pair.b, 2)) == errc::backlog_full);
  for (int count = 0; count < 20; ++count) pair.next_text(pair.b, 1);
  CHECK(pair.next_text(pair.b, 2) == "behind");
}

TEST_CASE_FIXTURE(two_engines, "held messages pin no credit") {
  const flood sender{a, 16 * kib, 3000, 8};
  std::vector<message> held;
  while (held.size() < 3000) held.push_back(std::move(finish(receive(b, any_tag))->owned));
  until([&] { return sender.completed == held.size(); });
  CHECK(std::ranges::all_of(held, [](const message& each) { return holds(each.bytes(), 7); }));
}

TEST_CASE("credit that lies idle returns to the budget") {
  two_engines pair{impatient()};
  const std::size_t at_rest = pair.far->counters().budget_bytes_promised;
  const flood sender{pair.a, 16 * kib, 100, 8};
  for (int count = 0; count < 100; ++count) pair.next_text(pair.b);
  CHECK(pair.far->counters().budget_bytes_promised > at_rest);
  pair.until([&] { return pair.far->counters().budget_bytes_promised == at_rest; });
}

TEST_CASE("all-to-all with mixed sizes finishes on the smallest legal pools") {
  constexpr std::size_t ranks = 4;
  constexpr std::uint64_t rounds = 40;
  const std::vector<std::size_t> sizes{0, 9, 2000, 16 * kib, 30 * kib, 100 * kib, 600 * kib};
  options chosen = smallest_legal();
  chosen.receive_budget_bytes = 1536 * kib;  // Just enough for the peers themselves.

  loop here;
  std::deque<engine> engines;
  std::vector<listener> ports;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    ports.push_back(engines.emplace_back(here.io.get_executor(), chosen).listen(fresh_address()));
  }
  std::vector<peer> ends;
  for (std::size_t one = 0; one < ranks; ++one) {
    for (std::size_t other = 0; other < one; ++other) {
      ends.push_back(here.finish(connect(engines[one], ports[other].address()))->connected);
      ends.push_back(here.finish(accept(ports[other]))->connected);
    }
  }

  const bytes data = pattern(sizes.back(), 5);
  std::vector<pending> sends;
  std::vector<pending> receives;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    for (const peer& each : ends) {
      sends.push_back(send(each, round, std::span{data}.first(sizes[round % sizes.size()])));
      receives.push_back(receive(each, round));
    }
  }
  for (const pending& each : receives) {
    const message& got = here.finish(each)->owned;
    CHECK(got.size() == sizes[got.tag() % sizes.size()]);
    CHECK(holds(got.bytes(), 5));
  }
  for (const pending& each : sends) CHECK(here.ended(each) == success);
}

TEST_CASE_FIXTURE(two_engines, "a direct write is answered before its receive's handler runs" *
                                   doctest::skip(transport_under_test() != "tcp")) {
  const bytes data(mib);
  bytes space(mib);
  std::uint64_t sent_before_handler = 0;
  b.async_receive(1, asio::buffer(space), [&](std::error_code /*none*/, const receipt& /*got*/) {
    sent_before_handler = b.counters().packets_sent;
  });
  finish(send(a, 1, data));
  CHECK(b.counters().packets_sent == sent_before_handler);
}

TEST_CASE("peers that flood one receiver take turns") {
  constexpr std::size_t senders = 4;
  constexpr std::size_t enough = 2000;
  two_engines pair;
  const bytes data(16 * kib);
  std::vector<peer> peers{pair.a};
  while (peers.size() < senders) {
    peers.push_back(pair.finish(connect(*pair.near, pair.port.address()))->connected);
  }
  for (const peer& each : peers) {
    for (std::size_t sent = 0; sent < enough; ++sent) send(each, 1, data);
  }

  std::unordered_map<peer, std::size_t> received;
  bytes space(data.size());
  bool one_is_done = false;
  std::function<void(std::error_code, const receipt&)> count = [&](std::error_code error,
                                                                   const receipt& got) {
    one_is_done = error || ++received[got.source] == enough;
    if (!one_is_done) pair.far->async_receive(1, asio::buffer(space), std::ref(count));
  };
  pair.far->async_receive(1, asio::buffer(space), std::ref(count));
  pair.until([&] { return one_is_done; });
  REQUIRE(received.size() == senders);
  for (const auto& each : received) CHECK(each.second > enough / 4);
}

TEST_CASE("the answers to packets that are waiting together share packets") {
  if (transport_under_test() != "tcp") return;
  constexpr std::size_t count = 64;
  loop theirs;
  loop ours;
  engine client{theirs.io.get_executor()};
  engine server{ours.io.get_executor()};
  const listener port = server.listen(fresh_address());
  const pending dialled = connect(client, port.address());
  const pending accepted = accept(port);
  while (!dialled.done() || !accepted.done()) {
    theirs.run_for(1ms);
    ours.run_for(1ms);
  }
  for (std::size_t left = count; left > 0; --left) theirs.finish(send(dialled->connected, 1, "?"));
  REQUIRE(dialled->connected.counters().packets_sent >= count);

  const peer& echo = accepted->connected;
  std::size_t answered = 0;
  for (std::size_t left = count; left > 0; --left) {
    echo.async_receive(1, [&](std::error_code /*none*/, const message& /*asked*/) {
      echo.async_send(1, asio::const_buffer{}, [&](std::error_code /*none*/) { ++answered; });
    });
  }
  const std::uint64_t before = echo.counters().packets_sent;
  ours.until([&] { return answered == count; });
  CHECK(echo.counters().packets_sent - before < count / 2);
}

}  // namespace
}  // namespace weft::test
