#include <csignal>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/signal_set.hpp>
#include <asio/use_awaitable.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

asio::awaitable<void> send_three(const engine* given, std::string address) {
  std::optional<engine> own;
  if (given == nullptr) given = &own.emplace(co_await asio::this_coro::executor);
  const peer other = co_await given->async_connect(address, asio::use_awaitable);
  for (std::uint64_t tag = 0; tag < 3; ++tag) {
    co_await other.async_send(tag, asio::const_buffer{}, asio::use_awaitable);
  }
}

TEST_CASE_FIXTURE(two_engines, "messages outlast a sender that just returns, and then comes eof") {
  SUBCASE("from an engine that lives on") {
    asio::co_spawn(io, send_three(&*near, port.address()), asio::detached);
  }
  SUBCASE("from an engine that was local to it") {
    asio::co_spawn(io, send_three(nullptr, port.address()), asio::detached);
  }
  const peer sender = finish(accept(port))->connected;
  CHECK(ended(wait_closed(sender)) == success);
  for (std::uint64_t tag = 0; tag < 3; ++tag) {
    CHECK(finish(receive(sender, any_tag))->owned.tag() == tag);
  }
  CHECK(ended(receive(sender, any_tag)) == eof);
  std::error_code error;
  CHECK_FALSE(sender.try_receive(any_tag, asio::mutable_buffer{}, error));
  CHECK(error == eof);
}

TEST_CASE_FIXTURE(two_engines,
                  "a close lets its own sends finish, and fails the other side's offers") {
  const bytes large = pattern(mib, 1);
  const pending theirs = send(b, 1, large);
  const pending behind_theirs = flush(b);
  const pending mine = send(a, 1, large);
  const pending closing = close(a);
  CHECK(ended(theirs) == eof);
  CHECK(ended(behind_theirs) == eof);
  CHECK(ended(send(a, 1, "late")) == errc::closed);
  CHECK(ended(send(b, 1, "late")) == eof);
  CHECK_FALSE(closing.done());

  CHECK(holds(finish(receive(b, 1))->owned.bytes(), 1));
  CHECK(ended(mine) == success);
  CHECK(ended(closing) == success);
  CHECK(ended(close(a)) == success);
  CHECK(ended(receive(a, any_tag)) == eof);
}

TEST_CASE_FIXTURE(two_engines,
                  "two sides that close with unmatched offers do not wait for each other") {
  const bytes large(mib);
  const std::vector<pending> all{send(a, 1, large), send(b, 1, large), close(a), close(b)};
  for (const pending& each : all) CHECK(ended(each) == eof);
}

TEST_CASE_FIXTURE(two_engines,
                  "closing a peer with an offer on its way fails no receive for any peer") {
  const bytes large(mib);
  const pending unbound = receive(*far, any_tag);
  const pending closing = close(b);
  CHECK(ended(send(a, 1, large)) == eof);
  CHECK(ended(closing) == success);
  CHECK_FALSE(unbound.done());
}

TEST_CASE_FIXTURE(two_engines, "a flush waits for the large send before it, and no longer") {
  const bytes large(mib);
  CHECK(ended(flush(a)) == success);
  send(a, 1, large);
  const pending flushed = flush(a);
  const pending later = send(a, 2, large);
  settle();
  CHECK_FALSE(flushed.done());
  const pending got = receive(b, 1);
  CHECK(ended(flushed) == success);
  CHECK(got.done());
  CHECK_FALSE(later.done());
}

TEST_CASE_FIXTURE(two_engines, "a message keeps its peer open, and the last handle closes it") {
  send(a, 1, "held");
  message held = std::move(finish(receive(b, 1))->owned);
  b = {};
  const pending watching = wait_closed(a);
  finish(send(held.source(), 1, "open"));
  CHECK(next_text(a) == "open");
  CHECK_FALSE(watching.done());
  held = {};
  CHECK(ended(watching) == success);
}

TEST_CASE("all that a process sent before its close and exit reaches a slow reader") {
  constexpr std::uint64_t count = 10'000;
  remote sender{[](remote::stage& on) {
    const bytes data = pattern(3000, 1);
    for (std::uint64_t tag = 0; tag < count; ++tag) send(on.other, tag, data);
    on.finish(close(on.other));
  }};
  loop here;
  const engine local{here.io.get_executor()};
  const peer from = here.finish(connect(local, sender.address()))->connected;
  for (std::uint64_t tag = 0; tag < count; ++tag) {
    if (tag % 1000 == 0) here.run_for(5ms);
    if (tag == count - 100) CHECK(sender.exit_status(here) == 0);
    const pending got = here.finish(receive(from, any_tag));
    REQUIRE(got->owned.tag() == tag);
    REQUIRE(holds(got->owned.bytes(), 1));
  }
  CHECK(here.ended(receive(from, any_tag)) == eof);
}

TEST_CASE("the application's SIGTERM handler runs, and the close drains") {
  bool set_made_first = false;
  SUBCASE("with its signal_set made after the engine") {}
  SUBCASE("with it made before") { set_made_first = true; }

  remote server{[&](remote::stage& first) {
    loop on;
    std::optional<asio::signal_set> signals;
    if (set_made_first) signals.emplace(on.io, SIGTERM);
    const engine second{on.io.get_executor()};
    const peer client = on.finish(connect(second, first.next_text(first.other)))->connected;
    if (!set_made_first) signals.emplace(on.io, SIGTERM);
    bool signalled = false;
    signals->async_wait([&](std::error_code /*error*/, int /*number*/) { signalled = true; });
    send(client, 0, "ready");
    on.until([&] { return signalled; });
    for (int count = 0; count < 1000; ++count) send(client, 1, "parting");
    on.finish(close(client));
  }};
  loop here;
  engine local{here.io.get_executor()};
  const listener port = local.listen(fresh_address());
  send(here.finish(connect(local, server.address()))->connected, 0, port.address());
  const peer from = here.finish(accept(port))->connected;
  CHECK(here.next_text(from) == "ready");
  server.signal(SIGTERM);
  CHECK(server.exit_status(here) == 0);
  for (int count = 0; count < 1000; ++count) REQUIRE(here.next_text(from) == "parting");
  CHECK(here.ended(receive(from, any_tag)) == eof);
}

}  // namespace
}  // namespace weft::test
