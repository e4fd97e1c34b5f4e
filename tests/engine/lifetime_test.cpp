#include <thread>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/use_awaitable.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

std::vector<pending> work_of_every_kind(two_engines& pair, const bytes& large) {
  return {receive(pair.b, 1), receive(*pair.far, 2),
          probe(pair.b, 3),   send(pair.b, 4, large),
          flush(pair.b),      wait_closed(pair.b),
          accept(pair.port),  connect(*pair.far, pair.port.address())};
}

TEST_CASE_FIXTURE(two_engines, "destroying an engine aborts its operations, and drains its sends") {
  const bytes large(mib);
  std::vector<pending> work;
  const auto start_and_destroy = [&] {
    for (int count = 0; count < 100; ++count) send(b, 9, "completed");
    work = work_of_every_kind(*this, large);
    far.reset();
  };
  SUBCASE("from outside the loop") { start_and_destroy(); }
  SUBCASE("from one of its own handlers") {
    b.async_send(8, asio::const_buffer{}, [&](std::error_code /*sent*/) { start_and_destroy(); });
    until([&] { return !far; });
  }
  for (const pending& each : work) CHECK(ended(each) == aborted);
  for (int count = 0; count < 100; ++count) CHECK(next_text(a, 9) == "completed");
  CHECK(ended(receive(a, 9)) == eof);
  CHECK(ended(send(b, 1, "after")) == aborted);
  for (const pending& each : work) CHECK(each->completions == 1);
}

asio::awaitable<void> receive_into_own_frame(peer from, std::shared_ptr<int> /*alive*/) {
  bytes space(32 * mib);
  co_await from.async_receive(7, asio::buffer(space), asio::use_awaitable);
}

asio::awaitable<void> wait_with_own_engine(std::string address, std::shared_ptr<int> /*alive*/) {
  const engine own{co_await asio::this_coro::executor};
  const peer other = co_await own.async_connect(address, asio::use_awaitable);
  co_await other.async_wait_closed(asio::use_awaitable);
}

TEST_CASE("destroying the io_context destroys each handler once, even mid-transfer") {
  const bytes large(32 * mib);
  const auto alive = std::make_shared<int>();
  std::vector<pending> work;
  std::optional<engine> outliving;
  peer outliving_peer;
  {
    two_engines pair;
    asio::co_spawn(pair.io, wait_with_own_engine(pair.port.address(), alive), asio::detached);
    pair.until([&] { return pair.far->counters().peers == 2; });
    outliving_peer = pair.finish(accept(pair.port))->connected;
    asio::co_spawn(pair.io, receive_into_own_frame(pair.b, alive), asio::detached);
    send(pair.a, 7, large);
    pair.until([&] { return pair.b.counters().packets_received > 10; });
    work = work_of_every_kind(pair, large);
    outliving = std::move(pair.far);
    CHECK(alive.use_count() == 3);
  }
  CHECK(alive.use_count() == 1);
  for (const pending& each : work) {
    CHECK_FALSE(each.done());
    CHECK(each.completion().state.use_count() == 2);
  }
  CHECK_THROWS_AS(static_cast<void>(outliving->listen(fresh_address())), std::system_error);
}

TEST_CASE("handles, messages and arrivals may die on any thread, even after everything else" *
          doctest::test_suite("threads")) {
  message kept;
  arrival claimed;
  {
    two_engines pair;
    for (int count = 0; count < 200; ++count) send(pair.a, 1, "text");
    std::vector<std::jthread> threads;
    for (int count = 0; count < 50; ++count) {
      threads.emplace_back([owned = std::move(pair.finish(receive(pair.b, 1))->owned),
                            probed = std::move(pair.finish(probe(pair.b, 1))->probed)] {});
    }
    threads.clear();
    for (int count = 0; count < 148; ++count) pair.next_text(pair.b);
    kept = std::move(pair.finish(receive(pair.b, 1))->owned);
    claimed = std::move(pair.finish(probe(pair.b, 1))->probed);
  }
  CHECK(kept.text() == "text");
  const std::jthread last{[owned = std::move(kept), probed = std::move(claimed)] {}};
}

TEST_CASE_FIXTURE(two_engines,
                  "run() returns once every peer has closed, though a listener stays") {
  const pending closing = close(a);
  io.restart();
  io.run();
  CHECK(closing->error == success);
  CHECK(far->counters().peers == 0);

  send(finish(connect(*near, port.address()))->connected, 1, "it still listens");
  CHECK(next_text(*far) == "it still listens");
}

TEST_CASE_FIXTURE(two_engines,
                  "a closed listener aborts accepts and refuses peers, but keeps the old") {
  const pending waiting = accept(port);
  port.close();
  CHECK(ended(waiting) == aborted);
  CHECK(ended(accept(port)) == errc::closed);
  CHECK(ended(connect(*near, port.address())) == errc::connection_refused);
  send(a, 1, "old");
  CHECK(next_text(b) == "old");
}

TEST_CASE("an empty handle throws, and a senseless option is refused by name") {
  CHECK_THROWS_AS(send(peer{}, 1, ""), std::logic_error);
  loop here;
  const auto complaint = [&](const options& chosen) -> std::string {
    try {
      const engine made{here.io.get_executor(), chosen};
    } catch (const std::invalid_argument& refusal) {
      return refusal.what();
    }
    return "";
  };
  CHECK(complaint({.peer_timeout = -1s}).starts_with("weft::options::peer_timeout is -1s"));
  CHECK(complaint({.channel_window_bytes = 1}).starts_with("weft::options::channel_window_bytes"));
  CHECK(complaint({.user_fragments = 0}).starts_with("weft::options::user_fragments"));
  CHECK(complaint({.idle_regions = SIZE_MAX}).starts_with("weft::options::idle_regions"));
  CHECK(complaint({.idle_region_bytes = SIZE_MAX}).starts_with("weft::options::idle_region_bytes"));
  CHECK(complaint({.faults = {.loss = 2}}).starts_with("weft::options::faults::loss"));
  CHECK(complaint(smallest_legal()).empty());
}

}  // namespace
}  // namespace weft::test
