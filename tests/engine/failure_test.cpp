#include <thread>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

struct with_impatient_engine : loop {
  peer connect_to(const remote& other) {
    return finish(connect(local, other.address()))->connected;
  }
  engine local{io.get_executor(), impatient()};
};

TEST_CASE_FIXTURE(with_impatient_engine,
                  "every operation on a killed peer fails, after what arrived") {
  remote other{[](remote::stage& on) {
    send(on.other, 7, "arrived");
    on.finish(flush(on.other));
    send(on.other, 8, "ready");
    remote::idle(on);
  }};
  const peer doomed = connect_to(other);
  next_text(doomed, 8);
  const bytes large(mib);
  const std::vector<pending> bound{send(doomed, 1, large), flush(doomed),       receive(doomed, 2),
                                   probe(doomed, 3),       wait_closed(doomed), close(doomed)};
  other.kill();
  const auto killed = std::chrono::steady_clock::now();
  for (const pending& each : bound) CHECK(ended(each) == errc::peer_lost);
  CHECK(within_twice_the_timeout(killed));
  CHECK(next_text(doomed) == "arrived");
  CHECK(ended(receive(doomed, any_tag)) == errc::peer_lost);
  CHECK(local.counters().fragments_in_use == 0);
}

TEST_CASE_FIXTURE(with_impatient_engine, "a receive for any peer outlives one that dies") {
  remote doomed{[](remote::stage& on) {
    const mapping large{64 * mib};
    if (on.next_text(on.other) == "offer") {
      send(on.other, 9, "older, and unread");
      send(on.other, 1, large.span());
      on.until([&] { return on.other.counters().packets_sent > 8; });
    }
    std::_Exit(0);
  }};
  const remote healthy{remote::echo};
  const peer first = connect_to(doomed);
  const peer second = connect_to(healthy);
  const pending bound = receive(first, 3);
  const pending unbound = receive(local, 1);
  SUBCASE("idle") { send(first, 0, "nothing"); }
  SUBCASE("in the middle of the message that it had matched") { send(first, 0, "offer"); }
  CHECK(ended(bound) == errc::peer_lost);
  CHECK_FALSE(unbound.done());
  send(second, 1, "echoed");
  CHECK(finish(unbound)->owned.text() == "echoed");
  CHECK(unbound->owned.source() == second);
}

TEST_CASE_FIXTURE(with_impatient_engine,
                  "a lost message is an error in its place, not a silent gap") {
  remote other{[](remote::stage& on) {
    const bytes large(mib);
    send(on.other, 1, large);
    send(on.other, 1, "behind");
    send(on.other, 2, "ready");
    remote::idle(on);
  }};
  const peer doomed = connect_to(other);
  next_text(doomed, 2);
  other.kill();
  CHECK(ended(wait_closed(doomed)) == errc::peer_lost);
  CHECK(ended(receive(doomed, 1)) == errc::peer_lost);
  CHECK(next_text(doomed, 1) == "behind");
}

TEST_CASE_FIXTURE(with_impatient_engine, "a stopped peer is lost only after the whole timeout") {
  const remote other{remote::echo};
  const peer paused = connect_to(other);
  const pending watching = wait_closed(paused);
  other.stop();
  run_for(500ms);
  other.resume();
  send(paused, 1, "awake");
  CHECK(next_text(paused) == "awake");

  other.stop();
  const auto stopped = std::chrono::steady_clock::now();
  CHECK(ended(watching) == errc::peer_lost);
  CHECK(within_twice_the_timeout(stopped));
}

TEST_CASE_FIXTURE(with_impatient_engine, "a stopped peer delays no other") {
  const remote stopping{remote::idle, options{}};
  const remote healthy{remote::echo};
  const peer stuck = connect_to(stopping);
  const peer echoing = connect_to(healthy);
  const bytes data(16 * kib);
  for (int count = 0; count < 500; ++count) send(stuck, 1, data);
  finish(flush(stuck));
  stopping.stop();
  for (int count = 0; count < 2000; ++count) send(stuck, 1, data);
  const pending watching = wait_closed(stuck);
  for (int count = 0; count < 20; ++count) {
    send(echoing, 1, data);
    next_text(echoing);
  }
  CHECK_FALSE(watching.done());
}

TEST_CASE("a stopped peer that holds the whole pool delays no other") {
  const remote stopping{remote::idle, options{}};
  const remote healthy{remote::echo, options{}};
  loop here;
  const engine local{here.io.get_executor(),
                     options{.eager_pool_bytes = 2 * kib, .max_pool_bytes = 512 * kib}};
  const peer stuck = here.finish(connect(local, stopping.address()))->connected;
  const peer echoing = here.finish(connect(local, healthy.address()))->connected;
  stopping.stop();
  const bytes data(16 * kib);
  for (int count = 0; count < 10; ++count) send(stuck, 1, data);
  const pending watching = wait_closed(stuck);
  for (int count = 0; count < 20; ++count) {
    send(echoing, 1, data);
    here.next_text(echoing);
  }
  CHECK_FALSE(watching.done());
}

TEST_CASE("a stall of our own loop is not held against a peer") {
  two_engines pair{options{.peer_timeout = 200ms}};
  const pending waiting = receive(pair.b, 1);
  pair.settle();
  std::this_thread::sleep_for(500ms);
  pair.run_for(100ms);
  send(pair.a, 1, "still here");
  CHECK(pair.finish(waiting)->owned.text() == "still here");
}

TEST_CASE_FIXTURE(with_impatient_engine, "a process restarted on its address is a new peer") {
  std::optional<remote> other{std::in_place, remote::echo};
  const std::string address = other->address();
  const peer old = connect_to(*other);
  send(old, 1, "first life");
  next_text(old);
  other.emplace(remote::echo, impatient(), address);

  send(old, 1, "for the first life");
  CHECK(ended(receive(old, 1)) == errc::peer_lost);
  const peer fresh = connect_to(*other);
  send(fresh, 1, "second life");
  CHECK(next_text(fresh) == "second life");
}

}  // namespace
}  // namespace weft::test
