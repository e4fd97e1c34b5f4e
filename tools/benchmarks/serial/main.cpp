// Times a pack and an unpack in weft and in other libraries. They take turns, so that a noisy
// moment falls on all alike, and each figure is the median of its turns.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <exception>
#include <span>
#include <string_view>

#include <fmt/format.h>

#include "trial.hpp"

namespace weft::benchmark {
namespace {

constexpr std::size_t turns = 21;
constexpr double turn_ns = 8e6;

/// The least that a round trip of an array can do: copy it out, and copy it back.
class with_memcpy {
 public:
  std::size_t pack(const samples& message) {
    copy(message, middle_);
    return std::span{middle_}.size_bytes();
  }
  void unpack(samples& message) const { copy(middle_, message); }
  [[nodiscard]] samples unpack_new() const { return middle_; }

 private:
  static void copy(const samples& from, samples& to) {
    to.resize(from.size());
    std::memcpy(to.data(), from.data(), std::span{from}.size_bytes());
  }

  samples middle_;
};

using trip_loop = std::function<void(std::size_t)>;

double elapsed_ns(const trip_loop& loop, std::size_t trips) {
  const auto start = std::chrono::steady_clock::now();
  loop(trips);
  return std::chrono::duration<double, std::nano>{std::chrono::steady_clock::now() - start}.count();
}

std::vector<double> median_trip_ns(const std::vector<trial>& trials, trip_loop trial::* loop) {
  std::vector<std::size_t> trips(trials.size(), 1);
  std::vector<std::vector<double>> times(trials.size());
  for (std::size_t i = 0; i < trials.size(); ++i) {
    while (elapsed_ns(trials[i].*loop, trips[i]) < turn_ns) trips[i] *= 2;
  }
  for (std::size_t turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      (trials[i].*loop)(1);  // The last library left its own data in the caches.
      times[i].push_back(elapsed_ns(trials[i].*loop, trips[i]) / static_cast<double>(trips[i]));
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& all : times) {
    std::ranges::sort(all);
    medians.push_back(all[turns / 2]);
  }
  return medians;
}

template <class Message>
void compare(std::string_view workload, const std::vector<Message>& messages) {
  constexpr std::size_t compact = 0;
  constexpr std::size_t described = 1;
  [[maybe_unused]] constexpr std::size_t msgpack = 2;
  constexpr bool is_array = std::is_same_v<Message, samples>;
  std::vector trials{weft_trial(messages, true), weft_trial(messages, false),
                     msgpack_trial(messages), cereal_trial(messages), protobuf_trial(messages)};
  if constexpr (is_array) trials.push_back(make_trial<with_memcpy>("memcpy", messages));

  const std::vector<double> reused = median_trip_ns(trials, &trial::into_reused_object);
  const std::vector<double> made = median_trip_ns(trials, &trial::into_new_object);
  fmt::print("{:<36}{:>9}{:>18}{:>15}\n", workload, "bytes", "reused object, ns", "new object, ns");
  for (std::size_t i = 0; i < trials.size(); ++i) {
    fmt::print("  {:<34}{:>9}{:>18.1f}{:>15.1f}\n", trials[i].library, trials[i].packed_bytes,
               reused[i], made[i]);
  }

  const auto print_speed = [&](std::string_view what, std::size_t ours, auto theirs) {
    fmt::print("  {:<43}{:>17.2f}x{:>14.2f}x\n", what, theirs(reused) / reused[ours],
               theirs(made) / made[ours]);
  };
  if constexpr (is_array) {
    const auto copying = [](const auto& times) { return times.back(); };
    print_speed("speed of compact over memcpy", compact, copying);
    print_speed("speed of described over memcpy", described, copying);
  } else {
    print_speed("speed of compact over the fastest other", compact, [](const auto& times) {
      return std::ranges::min(std::span{times}.subspan(msgpack));
    });
    print_speed("speed of described over msgpack", described,
                [](const auto& times) { return times[msgpack]; });
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace weft::benchmark

int main() try {
  using namespace weft::benchmark;
  compare("small struct", make_readings());
  compare("nested struct, 8 lines", make_orders(8, 8));
  compare("nested struct, 4 to 12 lines", make_orders(4, 12));
  compare("array of doubles", make_samples());
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
