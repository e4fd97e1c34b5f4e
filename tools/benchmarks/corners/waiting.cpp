// What it costs to await each message, and to let the engine sleep when it is idle.
#include <algorithm>
#include <array>
#include <map>

#include "cases.hpp"
#include "race.hpp"

namespace weft::tool {

void time_await_each(const std::string& transport) {
  const auto seconds =
      race(transport, {trial_of(workload::awaited_stream, 8), trial_of(workload::stream, 8)});
  const double millions = 1e-6 / seconds[0];
  const bool ring = transport == "shm";
  report("8 B stream, each awaited, beside the fastest calls",
         fmt::format("{:.3g} M/s, {:.3g} M/s", millions, 1e-6 / seconds[1]), ring ? "25 M/s" : "",
         !ring || millions >= 25);
}

void time_adaptive_waiting(const std::string& transport) {
  constexpr std::array names{"8 B ping-pong", "256 KiB ping-pong", "8 B stream", "256 KiB stream"};
  std::map<wait_mode, std::vector<double>> fastest;
  for (int repeat = 0; repeat < 3; ++repeat) {
    for (const wait_mode wait : {wait_mode::spin, wait_mode::adaptive}) {
      const auto seconds =
          race(transport,
               {trial_of(workload::pingpong, 8), trial_of(workload::pingpong, 256 << 10),
                trial_of(workload::stream, 8), trial_of(workload::stream, 256 << 10)},
               {.wait = wait});
      std::vector<double>& kept = fastest.try_emplace(wait, seconds).first->second;
      std::ranges::transform(kept, seconds, kept.begin(), std::ranges::min);
    }
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    report_beside(fmt::format("{}, beside spinning", names.at(index)),
                  fastest[wait_mode::adaptive][index], fastest[wait_mode::spin][index], 1.1);
  }
}

}  // namespace weft::tool
