#include "supervisor.hpp"

#include <algorithm>
#include <thread>

#include <fmt/ranges.h>

#include <weft/info.hpp>

#include "attempt.hpp"
#include "breach.hpp"
#include "crew.hpp"
#include "support/pattern.hpp"

namespace weft::soak {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// Beyond a resident's descriptors after the first round, and its most memory while it warmed up.
constexpr footprint allowed_growth{
    .resident_bytes = 16 * test::mib, .heap_bytes = 4 * test::mib, .descriptors = 2};
// What an engine holds once its 64 MiB cache of blocks is full, which a rare burst may bring about
// long after the warm-up.
constexpr std::size_t full_heap_bytes = 70 * test::mib;
constexpr std::uint64_t warm_up_messages = 200'000;
constexpr int most_extra_rounds = 10;

class supervisor {
 public:
  supervisor(std::chrono::seconds duration, std::uint64_t seed)
      : duration_{duration}, random_{seed}, workers_{shared_, seed} {}

  void run() {
    do {
      play_round();
    } while (elapsed() < duration_ || rounds_ < 2);
    for (int extra = 0; extra < most_extra_rounds && !shared_.counts.unreached().empty(); ++extra) {
      play_round();
    }
    shared_.now = phase::finish;
    await("the workers' exit", [this] { return workers_.empty(); });

    shared_.counts.print();
    const auto missing = shared_.counts.unreached();
    if (!missing.empty()) throw breach{"the run never reached: {}", fmt::join(missing, ", ")};
  }

 private:
  [[nodiscard]] std::chrono::seconds elapsed() const {
    return std::chrono::floor<std::chrono::seconds>(steady_clock::now() - start_);
  }

  void play_round() {
    const bool warming_up =
        elapsed() <= duration_ / 4 || shared_.counts.total(event::delivered) < warm_up_messages;
    shared_.now = phase::traffic;
    const auto end = steady_clock::now() + std::clamp<std::chrono::seconds>(duration_ / 8, 2s, 30s);
    while (steady_clock::now() < end) {
      const auto next_kill = std::min(end, steady_clock::now() + random_.up_to(longest_truce()));
      await("the next kill", [&] { return steady_clock::now() >= next_kill; });
      kill_somebody();
    }

    shared_.now = phase::lull;
    int idle_in_a_row = 0;  // For long enough that the lasting connections have fallen silent too.
    await("the end of all connections", [&] {
      const bool idle = std::ranges::all_of(shared_.seats, [this](const seat& each) {
        return each.idle && !shared_.was_killed(each.occupant);
      });
      idle_in_a_row = idle ? idle_in_a_row + 1 : 0;
      return idle_in_a_row > 30;
    });
    measure(warming_up);
  }

  // Some deaths take the peer timeout to show, and a long run should not be all waiting for that.
  [[nodiscard]] std::chrono::seconds longest_truce() const {
    return std::clamp<std::chrono::seconds>(duration_ / 8, 2s, 8s);
  }

  void kill_somebody() {
    const std::size_t victim = resident_count + random_.below(seat_count - resident_count);
    if (random_.one_in(2)) return workers_.kill(victim);
    shared_.seats[victim].condemned = shared_.seats[victim].occupant.load();
  }

  template <class Condition>
  void await(std::string_view what, Condition reached) {
    // The workers have the first word, since they can name the operation.
    const auto deadline = steady_clock::now() + hang_limit + 10s;
    while (!reached()) {
      if (steady_clock::now() > deadline) throw breach{"{} never came", what};
      if (shared_.now != phase::finish) workers_.fill();
      std::this_thread::sleep_for(10ms);
      workers_.reap();
    }
  }

  void measure(bool warming_up) {
    fmt::print("{:5} s {:9} messages {:6} connections {:4} kills", elapsed().count(),
               shared_.counts.total(event::delivered), shared_.counts.total(event::connected),
               workers_.kills());
    bool grew = false;
    for (std::size_t index = 0; index < resident_count; ++index) {
      const footprint now = workers_.measure(index);
      fmt::print(" | {:5.1f} MiB resident {:5.1f} heap {:3} descriptors",
                 static_cast<double>(now.resident_bytes) / test::mib,
                 static_cast<double>(now.heap_bytes) / test::mib, now.descriptors);
      footprint& usual = usual_[index];
      if (rounds_ == 0) usual.descriptors = now.descriptors;
      if (warming_up) {
        usual.resident_bytes = std::max(usual.resident_bytes, now.resident_bytes);
        usual.heap_bytes = std::max({usual.heap_bytes, now.heap_bytes, full_heap_bytes});
      }
      grew = grew || now.resident_bytes > usual.resident_bytes + allowed_growth.resident_bytes ||
             now.heap_bytes > usual.heap_bytes + allowed_growth.heap_bytes ||
             now.descriptors > usual.descriptors + allowed_growth.descriptors;
    }
    fmt::print("{}\n", warming_up ? " | caches still filling" : "");
    if (grew) throw breach{"a long-lived process has grown"};
    ++rounds_;
  }

  std::chrono::seconds duration_;
  steady_clock::time_point start_ = steady_clock::now();
  dice random_;
  board& shared_ = board::make_shared();
  crew workers_;
  std::array<footprint, resident_count> usual_{};
  int rounds_ = 0;
};

}  // namespace

void supervise(std::chrono::seconds duration, std::uint64_t seed) {
  static_cast<void>(info());  // Loads libfabric once for all the workers.
  supervisor{duration, seed}.run();
}

}  // namespace weft::soak
