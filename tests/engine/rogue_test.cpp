#include "support/rogue.hpp"

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

using detail::offer_frame;
using detail::placed_frame;
using detail::withdraw_frame;

struct victim_and_rogues : loop {
  // The two ends of a new connection: the attacker's, and the victim's.
  std::pair<peer, peer> admit() {
    const pending dialled = connect(attacker, port.address());
    const pending taken = accept(port);
    until([&] {
      theirs.io.restart();
      theirs.io.poll();
      return dialled.done() && taken.done();
    });
    return {dialled->connected, taken->connected};
  }

  void run_with(std::initializer_list<rogue*> rogues, const std::function<bool()>& holds) {
    until([&] {
      for (rogue* each : rogues) each->poll();
      return holds();
    });
  }

  static constexpr std::uint64_t id = 999;

  engine victim{io.get_executor()};
  listener port = victim.listen(fresh_address());
  loop theirs;
  engine attacker{theirs.io.get_executor(), {.wait = wait_mode::sleep}};
};

TEST_CASE_FIXTURE(victim_and_rogues, "a message that was never written shows nobody else's") {
  constexpr std::size_t size = 300 * kib;
  const bytes secret = pattern(size, 1);
  const peer honest = finish(connect(victim, port.address()))->connected;
  send(honest, 1, secret);
  finish(receive(finish(accept(port))->connected, 1));

  const auto [dialled, accepted] = admit();
  rogue liar{dialled};
  const pending got = receive(accepted, 1);
  liar.say_frame(offer_frame{0, size, 1, id});
  run_with({&liar}, [&] { return liar.accepted; });
  liar.say_frame(placed_frame{id, size});
  run_with({&liar}, [&] { return got.done(); });
  CHECK((got->error == errc::protocol_violation ||
         std::cmp_equal(std::ranges::count(got->owned.bytes(), std::byte{}), size)));
}

// On a device, closing the key ends the write. The strict provider lies on a TCP provider, which
// checks a key only when a write starts.
TEST_CASE_FIXTURE(victim_and_rogues, "a direct write does not outlast the offer that it was for" *
                                         doctest::skip(transport_under_test() != "tcp")) {
  const auto [first, accepted] = admit();
  const auto [second, also_accepted] = admit();
  rogue offering{first};
  rogue other{second};
  rogue* writing = &offering;
  SUBCASE("on the same connection") {}
  SUBCASE("on another") { writing = &other; }

  const bytes data(64 * mib, std::byte{1});
  bytes space(data.size());
  const pending got = receive(accepted, 1, space);
  const pending refused = wait_closed(also_accepted);
  offering.say_frame(offer_frame{0, data.size(), 1, id});
  run_with({&offering}, [&] { return offering.accepted; });
  writing->write(data, offering.target);
  run_with({writing}, [&] { return space.front() == data.front() || refused.done(); });

  offering.say_frame(withdraw_frame{id});
  got.cancel();
  run_with({&offering}, [&] { return got.done(); });
  std::ranges::fill(space, std::byte{});
  run_with({writing}, [polls = 0]() mutable { return ++polls > 100; });
  CHECK(std::ranges::count(space, std::byte{}) == space.size());
}

}  // namespace
}  // namespace weft::test
