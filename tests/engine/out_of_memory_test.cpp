// A heap that stays empty for a while. The sweep covers the failures that pass at once.
#include <asio/co_spawn.hpp>
#include <asio/use_awaitable.hpp>

#include "serial/watched_heap.hpp"
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

struct empty_heap {
  empty_heap() noexcept { sample::watched_heap.allowed = 0; }
  empty_heap(const empty_heap&) = delete;
  empty_heap& operator=(const empty_heap&) = delete;
  ~empty_heap() { sample::watched_heap.allowed = SIZE_MAX; }
};

// Each engine has a loop of its own, so that only the receiver need go without.
struct starved_receiver {
  explicit starved_receiver(const options& chosen = {})
      : sender{theirs.io.get_executor(), chosen}, local{ours.io.get_executor(), chosen} {
    std::tie(dialled, accepted) = admit();
  }

  std::pair<peer, peer> admit() {
    const pending near = connect(sender, port.address());
    const pending far = accept(port);
    until([&] { return near.done() && far.done(); });
    return {near->connected, far->connected};
  }

  void until(const std::function<bool()>& holds) {
    const auto work = asio::make_work_guard(ours.io);
    ours.io.restart();
    theirs.until([&] {
      if (starving) sample::watched_heap.allowed = 0;
      sample::watched_heap.limit_bytes = heap_bytes;
      ours.io.poll_one();
      sample::watched_heap.allowed = sample::watched_heap.limit_bytes = SIZE_MAX;
      asio::post(theirs.io, [] {});
      return holds();
    });
  }

  void send_while_starving(std::uint64_t count) {
    starving = true;
    sample::watched_heap.refused = false;
    for (std::uint64_t tag = 0; tag < count; ++tag) {
      send(dialled, tag, data.emplace_back(pattern(500, tag)));
    }
    until([] { return sample::watched_heap.refused; });
  }

  pending ended(const pending& operation) {
    until([&] { return operation.done(); });
    return operation;
  }

  std::deque<bytes> data;
  loop theirs;
  loop ours;
  engine sender;
  engine local;
  listener port = local.listen(fresh_address());
  peer dialled;
  peer accepted;
  bool starving = false;
  std::size_t heap_bytes = SIZE_MAX;
};

TEST_CASE_FIXTURE(starved_receiver, "messages wait for memory, and then all arrive") {
  send_while_starving(1000);
  until([polls = 0]() mutable { return ++polls > 1000; });
  starving = false;
  const pending closed = close(dialled);
  for (std::uint64_t tag = 0; tag < 1000; ++tag) {
    const pending got = ended(receive(accepted, any_tag));
    REQUIRE(got->error == success);
    REQUIRE(std::ranges::equal(got->owned.bytes(), data[tag]));
  }
  CHECK(ended(closed)->error == success);
}

TEST_CASE_FIXTURE(starved_receiver, "unread messages leave the application memory to read them") {
  const bytes each = pattern(1000, 1);
  for (std::uint64_t tag = 0; tag < 16000; ++tag) send(dialled, tag, each);
  heap_bytes = sample::watched_heap.live_bytes + (4 * mib);
  const std::size_t at_first = local.counters().unread_bytes;
  std::size_t fullest = 0;
  sample::watched_heap.refused = false;
  until([&] {
    fullest = std::max(fullest, sample::watched_heap.live_bytes);
    return sample::watched_heap.refused;
  });
  CHECK(local.counters().unread_bytes > at_first + mib);
  CHECK(fullest + (512 * kib) < heap_bytes);
}

TEST_CASE("a peer that waits for memory too long fails by name, and no other does") {
  starved_receiver on{impatient()};
  const auto [innocent, its_other_end] = on.admit();
  const pending watched = wait_closed(on.accepted);
  on.send_while_starving(1000);
  CHECK(on.ended(watched)->error == errc::out_of_memory);
  on.starving = false;
  CHECK(on.ended(close(on.dialled))->error == errc::peer_lost);

  std::uint64_t tag = 0;
  pending got;
  while (!(got = on.ended(receive(on.accepted, any_tag)))->error) {
    REQUIRE(std::ranges::equal(got->owned.bytes(), on.data[tag++]));
  }
  CHECK(tag > 0);
  CHECK(got->error == errc::out_of_memory);
  send(innocent, 1, "unharmed");
  CHECK(on.ended(receive(its_other_end, 1))->owned.text() == "unharmed");
}

TEST_CASE_FIXTURE(two_engines, "with no memory an operation starts, or else its handler says so") {
  constexpr std::size_t count = 1000;
  std::size_t refused = 0;
  std::size_t received = 0;
  const auto on_done = [&](std::error_code error, const receipt& /*got*/) {
    refused += error == std::errc::not_enough_memory ? 1U : 0U;
    received += error ? 0U : 1U;
  };
  settle();
  {
    const empty_heap without;
    for (std::size_t left = count; left > 0; --left) {
      b.async_receive(1, asio::mutable_buffer{}, on_done);
    }
  }
  until([&] { return refused > 0; });
  for (std::size_t left = count; left > 0; --left) send(a, 1, "");
  until([&] { return refused + received == count; });
  CHECK(received > 100);
}

TEST_CASE_FIXTURE(two_engines, "a coroutine hears of an error for which there is no memory") {
  std::exception_ptr thrown;
  const auto wait_in_vain = [this]() -> asio::awaitable<void> {
    auto waiting = b.async_receive(1, timeout(1ms, asio::use_awaitable));
    const empty_heap without;
    co_await std::move(waiting);
  };
  asio::co_spawn(io, wait_in_vain, [&](const std::exception_ptr& ended) { thrown = ended; });
  until([&] { return thrown != nullptr; });
  CHECK_THROWS_AS(std::rethrow_exception(thrown), std::bad_alloc);
}

TEST_CASE_FIXTURE(two_engines, "a handler's own bad_alloc leaves run(), and costs no message") {
  b.async_receive(1, [](std::error_code, const message&) { throw std::bad_alloc{}; });
  send(a, 1, "first");
  send(a, 1, "second");
  CHECK_THROWS_AS(until([] { return false; }), std::bad_alloc);
  CHECK(next_text(b) == "second");
}

}  // namespace
}  // namespace weft::test
