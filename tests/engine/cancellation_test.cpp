#include <csignal>

#include <asio/bind_executor.hpp>
#include <asio/strand.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

constexpr std::uint64_t canary = 0xca;

constexpr auto terminal = asio::cancellation_type::terminal;
constexpr auto partial = asio::cancellation_type::partial;
constexpr auto total = asio::cancellation_type::total;

TEST_CASE_FIXTURE(two_engines,
                  "a cancelled send is never delivered, and its memory is free at once") {
  mapping data{64 * mib};
  const pending sent = send(a, 1, data.span());
  SUBCASE("before the peer has heard of it") {}
  SUBCASE("after") { settle(); }
  sent.cancel();
  CHECK(ended(sent) == aborted);
  data.unmap();
  send(a, 1, "next");
  CHECK(next_text(b, 1) == "next");
}

TEST_CASE_FIXTURE(two_engines, "a receive that matched a cancelled send goes back to its place") {
  const bytes large(mib);
  const pending older = receive(b, 1);
  const pending younger = receive(b, any_tag);
  send(a, 1, large).cancel();
  settle();
  send(a, 1, "first");
  send(a, 1, "second");
  CHECK(finish(older)->owned.text() == "first");
  CHECK(finish(younger)->owned.text() == "second");
}

TEST_CASE_FIXTURE(two_engines, "a receive that goes back stays behind older ones") {
  const bytes large(mib);
  const pending offered = send(a, 7, large);
  settle();
  const pending older = receive(b, 5);
  offered.cancel();
  const pending younger = receive(b, any_tag);
  send(a, 5, "for the older");
  CHECK(finish(older)->owned.text() == "for the older");
  CHECK_FALSE(younger.done());
}

TEST_CASE_FIXTURE(two_engines, "reading a claimed message that was cancelled says so") {
  const bytes large(mib);
  const pending sent = send(a, 1, large);
  const pending claimed = finish(probe(b, 1));
  sent.cancel();
  SUBCASE("before the news has come") {}
  SUBCASE("after") { settle(); }
  CHECK(ended(read(claimed->probed)) == errc::withdrawn);
  CHECK(ended(sent) == aborted);
}

TEST_CASE_FIXTURE(two_engines, "a receive that times out consumes nothing and frees its buffer") {
  bytes space(100);
  CHECK(ended(receive(b, 1, space, 5ms)) == aborted);
  fill(space, canary);
  send(a, 1, "late");
  CHECK(next_text(b, 1) == "late");
  CHECK(holds(space, canary));
}

TEST_CASE_FIXTURE(two_engines, "wherever a transfer is cancelled, it is delivered only if sent") {
  const bytes data = pattern(10 * mib, 1);
  bytes space(data.size());
  int delivered = 0;
  int undelivered = 0;
  for (const bool cancel_send : {true, false}) {
    for (int steps = 0; steps < 400; steps += 1 + (steps / 3)) {
      CAPTURE(steps);
      const pending sent = send(a, 1, data);
      const pending got = receive(b, 1, space);
      until([&, left = steps]() mutable { return left-- == 0 || got.done(); });
      (cancel_send ? sent : got).cancel();
      if (ended(cancel_send ? sent : got) == aborted) (cancel_send ? got : sent).cancel();

      CHECK(ended(sent) == ended(got));
      CHECK((got->error == aborted || holds(space, 1)));
      ++(got->error ? undelivered : delivered);
      fill(space, canary);
      settle();
      CHECK(holds(space, canary));
      CHECK(sent->completions + got->completions == 2);
    }
  }
  CHECK(delivered > 0);
  CHECK(undelivered > 0);
}

TEST_CASE_FIXTURE(two_engines, "messages survive receives that keep timing out") {
  constexpr std::uint64_t count = 100'000;
  std::mt19937 random{9};
  std::uint64_t sent = 0;
  int timeouts = 0;
  for (std::uint64_t next = 0; next < count;) {
    const pending got = receive(b, any_tag, std::span<std::byte>{}, random() % 30 * 1us);
    const bool sends_now = sent == next && random() % 4 != 0;
    for (auto burst = random() % 40; sends_now && burst > 0; --burst) send(a, sent++, "");
    if (ended(got) == aborted) {
      ++timeouts;
    } else {
      REQUIRE(got->got.tag == next++);
    }
  }
  CHECK(timeouts > 0);
}

TEST_CASE("sends that wait for credit or for a fragment can be cancelled") {
  two_engines pair{smallest_legal()};
  const bytes filler(16 * kib);
  std::vector<pending> sends;
  for (std::uint64_t tag = 0; tag < 20; ++tag) sends.push_back(send(pair.a, tag, filler));
  const pending flushed = flush(pair.a);
  for (const std::size_t index : {2U, 9U, 19U}) sends[index].cancel();
  for (std::uint64_t tag = 0; tag < sends.size(); ++tag) {
    if (tag == 2 || tag == 9 || tag == 19) {
      CHECK(pair.ended(sends[tag]) == aborted);
    } else {
      CHECK(pair.finish(receive(pair.b, any_tag))->owned.tag() == tag);
    }
  }
  CHECK(pair.ended(flushed) == success);
}

TEST_CASE_FIXTURE(two_engines,
                  "every other operation can be cancelled, and the peer stays usable") {
  const bytes large(mib);
  const pending blocking = send(a, 1, large);
  const std::vector<pending> waiting{flush(a),    wait_closed(a),   accept(port),
                                     probe(b, 2), receive(*far, 2), connect(*near, port.address())};
  for (const pending& each : waiting) each->signal.emit(total);
  for (const pending& each : waiting) CHECK(ended(each) == aborted);

  const pending closing = close(a);
  closing->signal.emit(terminal);
  CHECK(ended(closing) == aborted);
  CHECK(finish(receive(b, 1))->owned.size() == mib);
  CHECK(ended(blocking) == success);
  CHECK(ended(wait_closed(b)) == success);
}

// Emits ever stronger types at an operation that cannot end by itself, until it does.
asio::cancellation_type weakest_that_ends(two_engines& pair, const pending& waiting) {
  for (const asio::cancellation_type type : {total, partial, terminal}) {
    waiting->signal.emit(type);
    pair.settle();
    if (waiting.done()) return type;
  }
  return asio::cancellation_type::none;
}

TEST_CASE_FIXTURE(two_engines, "total cancellation leaves a close alone, and a timeout does not") {
  const bytes large(mib);
  send(a, 1, large);
  const pending closing = close(a);
  const pending limited;
  a.async_close(timeout(1ms, limited.completion()));
  closing->signal.emit(total);
  CHECK(ended(limited) == aborted);
  REQUIRE_FALSE(closing.done());
  SUBCASE("it goes on to its end") {
    finish(receive(b, 1));
    CHECK(ended(closing) == success);
  }
  SUBCASE("partial cancellation ends the wait") {
    closing->signal.emit(total | partial);
    CHECK(ended(closing) == aborted);
  }
}

TEST_CASE_FIXTURE(two_engines, "only terminal cancellation ends a release") {
  region used = far->allocate(100);
  const pending using_it = receive(b, 1, used.bytes());
  CHECK(weakest_that_ends(*this, release(used)) == terminal);
  using_it.cancel();
  CHECK(ended(using_it) == aborted);
}

TEST_CASE("total cancellation leaves a revoke alone") {
  loop lending;
  loop borrowing;
  const auto both_until = [&](const auto& holds) {
    lending.until([&] { return borrowing.io.restart(), borrowing.io.poll_one(), holds(); });
  };
  const options polled{.wait = wait_mode::spin};
  engine lender{lending.io.get_executor(), polled};
  const engine borrower{borrowing.io.get_executor(), polled};
  const listener port = lender.listen(fresh_address());
  const pending dialled = connect(borrower, port.address());
  const pending accepted = accept(port);
  both_until([&] { return dialled.done() && accepted.done(); });

  // From its first byte on, the borrower's loop stands still, and the write stays under way.
  const bytes data(64 * mib, std::byte{1});
  const region lent = lender.allocate(data.size());
  lent.bytes().front() = {};
  const grant made = lent.grant(accepted->connected, access::write);
  write(dialled->connected, made.handle(), made.handle().whole(), {asio::buffer(data)});
  both_until([&] { return lent.bytes().front() == data.front(); });

  const pending ignoring = revoke(made);
  const pending heeding = revoke(made);
  ignoring->signal.emit(total);
  heeding->signal.emit(partial);
  CHECK(lending.ended(heeding) == aborted);
  both_until([&] { return ignoring.done(); });
  CHECK(ignoring->error == success);
}

TEST_CASE("total cancellation never parts a write from its notification") {
  two_engines pair{smallest_legal()};
  const region lent = pair.far->allocate(100);
  const grant made = lent.grant(pair.b, access::write);
  const bytes data = pattern(100, 1);
  const auto start = [&] {
    return write(pair.a, made.handle(), extent{0, 100}, {asio::buffer(data)}, notification{2});
  };

  SUBCASE("one that waits its turn is aborted") {
    for (int count = 0; count < 64; ++count) start();
    const pending last = start();
    last->signal.emit(total);
    CHECK(pair.ended(last) == aborted);
  }
  SUBCASE("one whose bytes are in place waits for credit") {
    const bytes filler(16 * kib);
    for (int count = 0; count < 10; ++count) send(pair.a, 1, filler);
    const pending ignoring = start();
    const pending heeding = start();
    pair.until([&] { return holds(lent.bytes(), 1); });
    pair.finish(write(pair.a, made.handle(), extent{0, 100}, {asio::buffer(data)}));
    ignoring->signal.emit(total);
    heeding->signal.emit(partial);
    CHECK(pair.ended(heeding) == errc::not_notified);
    for (int count = 0; count < 10; ++count) pair.finish(receive(pair.b, 1));
    CHECK(pair.ended(ignoring) == success);
  }
}

struct cancelled_calls : two_engines {
  static constexpr method<std::string, void> unanswered{1};

  [[nodiscard]] pending call(std::size_t size = 0) const {
    const pending made;
    client.async_call(unanswered, std::string(size, 'x'), made.completion());
    return made;
  }

  caller client{a};
};

TEST_CASE_FIXTURE(cancelled_calls, "total cancellation ends a call whose request has not left") {
  pending unsent;
  SUBCASE("for want of credit") { unsent = call(); }
  SUBCASE("because it is large, and the server has not asked for it") {
    unsent = call(mib);
    settle();
  }
  SUBCASE("because the window is full") {
    for (std::size_t count = 0; count <= call_window; ++count) unsent = call();
    settle();
  }
  unsent->signal.emit(total);
  CHECK(ended(unsent) == aborted);
}

TEST_CASE_FIXTURE(cancelled_calls, "total cancellation leaves a call alone once it has left") {
  const pending sent;
  SUBCASE("with a plain handler") { client.async_call(unanswered, "", sent.completion()); }
  SUBCASE("with one that has its own executor") {
    client.async_call(unanswered, "",
                      asio::bind_executor(asio::make_strand(io), sent.completion()));
  }
  finish(receive(b.channel(default_call_channel), any_tag));
  CHECK(weakest_that_ends(*this, sent) == partial);
  CHECK(sent->error == call_errc::cancelled);
}

TEST_CASE_FIXTURE(two_engines, "total cancellation leaves a server serving") {
  const pending serving;
  call_server{}.async_serve(b, serving.completion());
  CHECK(weakest_that_ends(*this, serving) == partial);
}

TEST_CASE("cancelling a transfer with a stopped peer frees the buffer for good") {
  constexpr std::size_t size = 256 * mib;
  bool sends = false;
  SUBCASE("receiving") {}
  SUBCASE("sending") { sends = true; }

  remote other{[&](remote::stage& on) {
    const mapping theirs{size};
    const pending moving =
        sends ? receive(on.other, 1, theirs.span()) : send(on.other, 1, theirs.span());
    const auto packets = [&] {
      return on.other.counters().packets_sent + on.other.counters().packets_received;
    };
    on.until([&] { return packets() > 40; });
    expect(raise(SIGSTOP) == 0);
    expect(on.ended(moving) == errc::peer_lost);
  }};
  loop here;
  const engine local{here.io.get_executor(), impatient()};
  const peer stopped = here.finish(connect(local, other.address()))->connected;
  const mapping mine{size};
  const pending moving = sends ? send(stopped, 1, mine.span()) : receive(stopped, 1, mine.span());
  here.until([&] { return other.stopped(); });

  moving.cancel();
  const auto cancelled = std::chrono::steady_clock::now();
  CHECK(here.ended(moving) == errc::peer_lost);
  CHECK(within_twice_the_timeout(cancelled));
  fill(mine.span(), canary);
  other.resume();
  CHECK(other.exit_status(here) == 0);
  CHECK(holds(mine.span(), canary));
}

}  // namespace
}  // namespace weft::test
