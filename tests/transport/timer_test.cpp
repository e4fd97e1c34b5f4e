#include <algorithm>
#include <deque>
#include <random>
#include <vector>

#include <doctest/doctest.h>

#include <weft/transport/timer.hpp>

namespace weft::transport {
namespace {

struct noted_timer {
  explicit noted_timer(std::vector<instant>& into) noexcept : log{into} {}
  void note() const { log.push_back(due); }

  std::vector<instant>& log;
  instant due = instant::max();
  timer alarm = timer::calling<&noted_timer::note>(this);
};

TEST_CASE("timers expire in order, at their earliest deadline, unless cancelled") {
  constexpr unsigned seed = 1;
  CAPTURE(seed);
  std::mt19937 random{seed};
  timer_queue queue;
  std::vector<instant> expired;
  std::deque<noted_timer> timers;
  while (timers.size() < 200) timers.emplace_back(expired);

  for (int step = 0; step < 1000; ++step) {
    noted_timer& chosen = timers[random() % timers.size()];
    const instant due{duration{random() % 1000}};
    chosen.due = step % 4 == 0 ? instant::max() : std::min(chosen.due, due);
    step % 4 == 0 ? chosen.alarm.cancel() : queue.expire_by(chosen.alarm, due);
  }
  queue.set_now(instant{duration{500}});
  std::vector<instant> expected;
  for (const noted_timer& each : timers) {
    if (each.due <= queue.now()) expected.push_back(each.due);
  }
  std::ranges::sort(expected);
  CHECK(queue.run_expired());
  CHECK(expired == expected);
  CHECK(queue.next_deadline() > queue.now());
}

}  // namespace
}  // namespace weft::transport
