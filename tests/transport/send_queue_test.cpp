#include "reliable/send_queue.hpp"

#include <array>
#include <vector>

#include <doctest/doctest.h>

#include "reliable/sequence_tracker.hpp"

namespace weft::transport {
namespace {

using namespace std::chrono_literals;
using sequence_list = std::vector<std::uint64_t>;

// Packets are numbered from 0 here.
struct lossy_sender {
  lossy_sender() {
    for (memory::fragment& each : fragments) queue.push(each);
  }

  sequence_list transmit() {
    sequence_list sent;
    while (memory::fragment* next = queue.next()) {
      sent.push_back(next->sequence - first_sequence);
      queue.on_transmitted(*next, false, now);
    }
    return sent;
  }

  bool acknowledge(std::uint64_t expected, std::initializer_list<sequence_range> ranges = {}) {
    const auto wire = [](std::uint64_t number) {
      return static_cast<std::uint32_t>(first_sequence + number);
    };
    std::vector<std::byte> bytes(ranges.size() * range_bytes);
    for (std::byte* at = bytes.data(); const sequence_range& each : ranges) {
      at = serial::encode(at, acknowledged_range{wire(each.first), wire(each.end)});
    }
    send_queue::fragment_list held;
    return queue.acknowledge(wire(expected), bytes, now += 100us, held);
  }

  std::array<memory::fragment, 40> fragments;
  send_queue queue{false, 1s};
  instant now;
};

TEST_CASE_FIXTURE(lossy_sender, "only what is missing goes again, and ahead of new data") {
  CHECK(transmit().size() == 16);
  CHECK(acknowledge(2, {{3, 5}, {6, 16}}));
  const sequence_list next = transmit();
  REQUIRE(next.size() > 2);
  CHECK(sequence_list{next[0], next[1], next[2]} == sequence_list{2, 5, 16});
}

TEST_CASE_FIXTURE(lossy_sender, "slight reordering is not taken for loss") {
  transmit();
  CHECK(acknowledge(1, {{2, 3}}));
  CHECK(transmit().front() == 16);
}

TEST_CASE_FIXTURE(lossy_sender,
                  "silence repeats the last packet, then the first, ever less often") {
  transmit();
  duration last_wait{};
  for (int round = 0; round < 5; ++round) {
    const duration wait = queue.deadline() - now;
    CHECK(wait >= 2 * last_wait);
    queue.on_deadline(now += wait);
    CHECK(transmit() == sequence_list{round == 0 ? 15U : 0U});
    last_wait = wait;
  }
}

TEST_CASE_FIXTURE(lossy_sender,
                  "a burst that is lost whole goes again, however soon its probe is answered") {
  transmit();
  now += 1ms;
  CHECK(acknowledge(16));
  CHECK(transmit().back() == 39);
  queue.on_deadline(now = queue.deadline());
  CHECK(transmit() == sequence_list{39});
  CHECK(acknowledge(16, {{39, 40}}));
  CHECK(transmit().size() > 10);
}

TEST_CASE_FIXTURE(lossy_sender, "the timer follows the measured round trip") {
  transmit();
  CHECK(queue.deadline() - now >= 10ms);
  CHECK(acknowledge(16));
  transmit();
  CHECK(queue.timing().measured() == 100us);
  CHECK(queue.deadline() - now < 1ms);
}

TEST_CASE_FIXTURE(lossy_sender, "an acknowledgement of what was never sent changes nothing") {
  transmit();
  CHECK_FALSE(acknowledge(17));
  CHECK_FALSE(acknowledge(1, {{5, 17}}));
  CHECK_FALSE(acknowledge(1, {{5, 7}, {3, 4}}));
  CHECK(queue.peer_expects() == first_sequence);
}

}  // namespace
}  // namespace weft::transport
