#include "loop/idle_policy.hpp"

#include <doctest/doctest.h>

namespace weft::detail {
namespace {

using namespace std::chrono_literals;

struct waiter {
  // Waits for so long, and then has traffic.
  void wait(transport::duration time) {
    policy.on_idle_turn();
    policy.on_traffic(now += time);
  }
  void offer_core(transport::duration away) {
    policy.on_core_returned(now, now + away);
    now += away;
  }

  idle_policy policy;
  transport::instant now{1h};
};

TEST_CASE_FIXTURE(waiter,
                  "on a core of its own an engine polls, offers the core, and then sleeps") {
  wait(1s);
  offer_core(1us);
  CHECK_FALSE(policy.should_offer_core(now));
  CHECK(policy.should_offer_core(now + 20us));
  CHECK_FALSE(policy.may_sleep(now + 20us));
  CHECK(policy.may_sleep(now + idle_policy::spin_time));
}

TEST_CASE_FIXTURE(waiter,
                  "on a contended core it polls only after short waits, until that passes") {
  offer_core(3ms);
  wait(0us);
  CHECK(policy.may_sleep(now));
  wait(30us);
  CHECK_FALSE(policy.may_sleep(now + 20us));
  CHECK_FALSE(policy.should_offer_core(now + 20us));
  wait(1s);
  CHECK_FALSE(policy.may_sleep(now + 20us));
  CHECK(policy.should_offer_core(now + 20us));
}

TEST_CASE_FIXTURE(waiter, "it yields at once while the application works through the loop") {
  wait(1s);
  const transport::duration alone = policy.poll_time(now);
  CHECK(alone > 0ns);

  policy.on_outside_start(now);
  wait(1us);
  CHECK(policy.shares_loop(now));
  CHECK(policy.poll_time(now) < alone / 4);
  policy.on_idle_turn();
  CHECK(policy.poll_time(now) == 0ns);
  for (int turns = 0; turns < 100; ++turns) policy.on_idle_turn();
  CHECK(policy.poll_time(now) >= alone);

  wait(1s);
  CHECK_FALSE(policy.shares_loop(now));
  CHECK(policy.poll_time(now) == alone);
}

}  // namespace
}  // namespace weft::detail
