#include "support/tokens.hpp"

#include <future>
#include <thread>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/bind_executor.hpp>
#include <asio/co_spawn.hpp>
#include <asio/compose.hpp>
#include <asio/detached.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/io_context_strand.hpp>
#include <asio/strand.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

using asio::use_awaitable;
using asio::use_future;

asio::awaitable<void> use_each_token(peer a, peer b) {
  const auto again = a.async_send(1, asio::buffer("deferred", 8), deferred);
  CHECK(a.counters().messages_sent == 0);
  co_await again(use_awaitable);
  co_await again(timeout(1h, use_awaitable));

  const message first = co_await b.async_receive(1, use_awaitable);
  CHECK(first.text() == "deferred");
  auto probed = co_await b.async_probe(1, timeout(1h, as_tuple(use_awaitable)));
  auto& [error, claimed] = probed;
  CHECK(error == success);
  const message second = co_await claimed.async_read(deferred)(use_awaitable);
  CHECK(second.text() == "deferred");

  const auto late = co_await b.async_receive(1, as_tuple(timeout(1ms, use_awaitable)));
  CHECK(std::get<0>(late) == aborted);
}

TEST_CASE_FIXTURE(two_engines, "use_awaitable, as_tuple, deferred and timeout work, and nest") {
  auto done = asio::co_spawn(io, use_each_token(a, b), use_future);
  until([&] { return done.wait_for(0s) == std::future_status::ready; });
  done.get();
}

TEST_CASE_FIXTURE(two_engines, "a handler never runs inside the call that starts its operation") {
  send(a, 1, "waiting");
  finish(flush(a));
  const std::vector<pending> immediate{send(a, 1, ""), receive(b, 1), flush(b)};
  CHECK(std::ranges::none_of(immediate, &pending::done));
}

TEST_CASE_FIXTURE(two_engines, "a handler's exception leaves run(), and the engine carries on") {
  a.async_send(1, asio::const_buffer{},
               [](std::error_code /*sent*/) { throw std::range_error{""}; });
  const pending behind = send(a, 2, "after");
  CHECK_THROWS_AS(until([] { return false; }), std::range_error);
  finish(behind);
  CHECK(next_text(b, 2) == "after");
}

struct send_then_note_thread {
  void operator()(auto& self) const { to.async_send(1, asio::const_buffer{}, std::move(self)); }
  void operator()(auto& self, std::error_code /*sent*/) const {
    self.complete(std::this_thread::get_id());
  }

  const peer& to;
};

TEST_CASE_FIXTURE(two_engines, "a composed operation with no executor stays on the loop's thread") {
  std::atomic<std::thread::id> went_on_in;
  auto handler = [&](std::thread::id thread) { went_on_in = thread; };
  asio::async_compose<decltype(handler), void(std::thread::id)>(send_then_note_thread{a}, handler);
  until([&] { return went_on_in != std::thread::id{}; });
  CHECK((went_on_in == std::this_thread::get_id()));
}

template <class T>
struct counting_allocator {
  using value_type = T;
  explicit counting_allocator(int& counter) noexcept : live{&counter} {}
  template <class Other>
  explicit counting_allocator(const counting_allocator<Other>& other) noexcept : live{other.live} {}

  T* allocate(std::size_t count) { return ++*live, std::allocator<T>{}.allocate(count); }
  void deallocate(T* block, std::size_t count) {
    --*live, std::allocator<T>{}.deallocate(block, count);
  }
  friend bool operator==(const counting_allocator&, const counting_allocator&) = default;

  int* live;
};

struct allocating_handler {
  using allocator_type = counting_allocator<void>;
  [[nodiscard]] allocator_type get_allocator() const noexcept { return allocator_type{*live}; }
  void operator()(std::error_code /*sent*/) const { *live_when_called = *live; }

  int* live;
  int* live_when_called;
};

TEST_CASE_FIXTURE(two_engines, "an operation uses its handler's allocator, and is freed first") {
  int live = 0;
  int live_when_called = -1;
  a.async_send(1, asio::const_buffer{}, allocating_handler{&live, &live_when_called});
  CHECK(live == 1);
  until([&] { return live_when_called >= 0; });
  CHECK(live_when_called == 0);
}

// Calls `check` with an executor of each style, on a loop that is not the engine's.
void on_each_foreign_executor(const auto& check) {
  asio::io_context elsewhere;
  SUBCASE("an io_context's") { check(elsewhere, elsewhere.get_executor()); }
  SUBCASE("a strand") { check(elsewhere, asio::make_strand(elsewhere)); }
  SUBCASE("an io_context::strand") { check(elsewhere, asio::io_context::strand{elsewhere}); }
}

TEST_CASE_FIXTURE(two_engines, "a pending operation is work for its handler's own executor") {
  on_each_foreign_executor([&](asio::io_context& elsewhere, const auto& executor) {
    bool ran = false;
    b.async_receive(
        1, asio::bind_executor(executor, [&](std::error_code, const message&) { ran = true; }));
    elsewhere.poll();
    CHECK_FALSE(elsewhere.stopped());
    elsewhere.restart();
    send(a, 1, "");
    settle();
    elsewhere.poll();
    CHECK(ran);
    CHECK(elsewhere.stopped());
  });
}

TEST_CASE_FIXTURE(two_engines, "the way to a handler's own executor uses its allocator") {
  on_each_foreign_executor([&](asio::io_context& elsewhere, const auto& executor) {
    int live = 0;
    int live_when_called = -1;
    a.async_send(1, asio::const_buffer{},
                 asio::bind_executor(executor, allocating_handler{&live, &live_when_called}));
    settle();
    CHECK(live > 1);  // The operation, and what waits in the executor's queue.
    elsewhere.poll();
    CHECK(live_when_called == 0);
    CHECK(live == 0);
  });
}

TEST_SUITE("threads") {
  TEST_CASE("a thread that only waits on futures can use an engine that runs on another") {
    asio::io_context io;
    auto work = asio::make_work_guard(io);
    const std::jthread runner{[&] { io.run(); }};
    {
      engine local{io.get_executor()};
      const listener port = local.listen(fresh_address());
      const peer a = local.async_connect(port.address(), use_future).get();
      const peer b = port.async_accept(use_future).get();
      const bytes data = pattern(mib, 1);
      auto sent = a.async_send(1, asio::buffer(data), use_future);
      CHECK(holds(b.async_receive(1, use_future).get().bytes(), 1));
      sent.get();
      CHECK(b.counters().bytes_received == mib);
      CHECK_THROWS_AS(b.async_receive(1, timeout(1ms, use_future)).get(), std::system_error);
    }
    work.reset();
  }

  TEST_CASE_FIXTURE(two_engines, "a handler runs on its own executor, and cancels from there") {
    asio::io_context elsewhere;
    asio::cancellation_signal signal;
    std::atomic<int> done = 0;
    const auto expect_there = [&](std::error_code expected) {
      return asio::bind_executor(elsewhere, [&, expected](std::error_code error, const message&) {
        CHECK(elsewhere.get_executor().running_in_this_thread());
        CHECK(error == expected);
        signal.emit(asio::cancellation_type::terminal);
        ++done;
      });
    };
    b.async_receive(2, asio::bind_cancellation_slot(signal.slot(), expect_there(aborted)));
    b.async_receive(1, expect_there(success));
    const std::jthread runner{[&] { elsewhere.run(); }};
    send(a, 1, "");
    until([&] { return done == 2; });
  }

  asio::awaitable<void> echo_once_connected(listener port) {
    const peer other = co_await port.async_accept(use_awaitable);
    for (;;) {
      const message heard = co_await other.async_receive(any_tag, use_awaitable);
      const asio::const_buffer same{heard.bytes().data(), heard.size()};
      co_await other.async_send(heard.tag(), same, use_awaitable);
    }
  }

  asio::awaitable<int> count_echoes(const engine& local, std::string address) {
    const peer other = co_await local.async_connect(address, use_awaitable);
    int right = 0;
    for (std::uint64_t round = 0; round < 200; ++round) {
      const bytes data = pattern(round * round * 5, round);
      co_await other.async_send(round, asio::buffer(data), use_awaitable);
      const message echoed = co_await other.async_receive(round, use_awaitable);
      right += std::ranges::equal(echoed.bytes(), data) ? 1 : 0;
    }
    co_return right;
  }

  TEST_CASE("engines work on strands of an io_context with several threads, which then return") {
    asio::io_context io;
    engine server{asio::make_strand(io)};
    const engine client{asio::make_strand(io)};
    const listener idle = server.listen(fresh_address());
    listener port = server.listen(fresh_address());
    auto echoes =
        asio::co_spawn(client.get_executor(), count_echoes(client, port.address()), use_future);
    asio::co_spawn(server.get_executor(), echo_once_connected(std::move(port)), asio::detached);
    {
      std::array<std::jthread, 3> threads;
      for (std::jthread& each : threads) each = std::jthread{[&] { io.run(); }};
    }
    REQUIRE(echoes.wait_for(0s) == std::future_status::ready);
    CHECK(echoes.get() == 200);
  }
}

}  // namespace
}  // namespace weft::test
