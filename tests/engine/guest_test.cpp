// Time here is the thread's own processor time, which a loaded machine does not stretch.
#if __has_feature(address_sanitizer)
#include <sanitizer/allocator_interface.h>
#endif

#include <ctime>

#include <asio/steady_timer.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

std::chrono::nanoseconds processor_time() {
  timespec now{};
  expect(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

// What is left of earlier traffic gets a moment to die down first.
bool idles(loop& here) {
  constexpr auto watched = 500ms;
  here.run_for(50ms);
  const auto before = processor_time();
  here.run_for(watched);
  return processor_time() - before < watched / 100;
}

TEST_CASE("an engine is idle before traffic, after it, and after its peer has died") {
  const options chosen{.peer_timeout = 2s};
  remote other{remote::echo, chosen};
  loop here;
  engine local{here.io.get_executor(), chosen};
  const listener port = local.listen(fresh_address());
  const peer echoing = here.finish(connect(local, other.address()))->connected;
  const pending waiting = receive(local, 99);
  CHECK(idles(here));

  const bytes data(mib);
  for (std::size_t size = 1; size <= data.size(); size *= 4) {
    send(echoing, 1, std::span{data}.first(size));
    here.next_text(echoing, 1);
  }
  CHECK(idles(here));

  other.kill();
  CHECK(here.ended(wait_closed(echoing)) == errc::peer_lost);
  CHECK(idles(here));
  CHECK_FALSE(waiting.done());
}

TEST_CASE("a timer stays on time beside a flood") {
#if __has_feature(address_sanitizer)
  // Or the sanitizer would free what earlier cases left in its quarantine, milliseconds at a time.
  __sanitizer_purge_allocator();
#endif
  const remote flooder{[](remote::stage& on) {
    for (std::error_code error; !error;) {
      while (on.other.try_send(1, asio::const_buffer{}, error)) {
      }
      error = on.ended(send(on.other, 1, ""));
    }
  }};
  loop here;
  const engine local{here.io.get_executor()};
  const peer from = here.finish(connect(local, flooder.address()))->connected;
  std::function<void(std::error_code, const receipt&)> drain = [&](std::error_code error, auto&&) {
    if (!error) from.async_receive(1, asio::mutable_buffer{}, std::ref(drain));
  };
  drain({}, {});

  asio::steady_timer timer{here.io};
  int late = 0;
  for (int tick = 0; tick < 200; ++tick) {
    const auto armed = processor_time();
    bool fired = false;
    timer.expires_after(1ms);
    timer.async_wait([&](std::error_code /*error*/) { fired = true; });
    here.until([&] { return fired; });
    if (processor_time() - armed > 3ms) ++late;
  }
  CHECK(late <= 2);
  CHECK(from.counters().messages_received > 1000);
}

TEST_CASE("a large message moves to and from a peer that sleeps whenever it can") {
  options chosen{.wait = wait_mode::sleep};
  chosen.owned_message_limit_bytes = 256 * mib;
  const remote other{remote::echo, chosen};
  loop here;
  const engine local{here.io.get_executor(), chosen};
  const peer echoing = here.finish(connect(local, other.address()))->connected;
  here.run_for(20ms);
  const mapping data{256 * mib};
  fill(data.span(), 1);
  here.finish(send(echoing, 1, data.span()));
  fill(data.span(), 2);
  here.finish(receive(echoing, 1, data.span()));
  CHECK(holds(data.span(), 1));
}

TEST_CASE("two spinning engines on one thread take turns") {
  two_engines pair{options{.wait = wait_mode::spin}};
  send(pair.a, 1, "spun");
  CHECK(pair.next_text(pair.b) == "spun");
  close(pair.a);
  pair.io.restart();
  pair.io.run();
  CHECK(pair.near->counters().peers == 0);
}

}  // namespace
}  // namespace weft::test
