// Runs a mixed exchange again and again, each time with one fault beneath weft.
#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "allocator.hpp"
#include "common/parse_all.hpp"
#include "driver.hpp"
#include "trial.hpp"

namespace weft::sweep {
namespace {

constexpr std::string_view sweep_usage = R"(usage: sweep all KIND|FAULT [STRIDE]
       sweep sample [SEED]
       sweep replay FAULT N

KIND is new, malloc, system-call or short-send. FAULT is such as new/spell or sendmsg/ENOBUFS, or
none. WEFT_TEST_TRANSPORT is tcp, udp or shm. A replay runs in this process: break on `strike` for
the fault, and on `weft::sweep::breach` for its consequence.
)";

constexpr std::size_t sample_per_kind = 20;

int print_usage() {
  fmt::print(stderr, "{}", sweep_usage);
  return 2;
}

std::string_view name_of(fault_kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }

// So that the sweep cannot pass by injecting nothing.
bool reached_kind(const driver& done, std::string_view transport, fault_kind kind) {
  const bool in_libfabric = kind == fault_kind::c_heap || kind == fault_kind::short_send;
  if (in_libfabric && transport != "tcp") return true;
  if (kind == fault_kind::c_heap && !replaces_malloc) return true;
  if (done.strikes_of(kind) > 0) return true;
  fmt::print("FAILED: no fault of the kind {} struck\n", name_of(kind));
  return false;
}

int sweep_all(const std::string& program, const std::string& transport, std::string_view which,
              std::size_t stride) {
  const auto chosen = [&](const fault& each) {
    return each.name == which || name_of(each.kind) == which;
  };
  const auto first = std::ranges::find_if(catalogue(), chosen);
  if (first == catalogue().end() || stride == 0) return print_usage();
  warm_up(transport);
  driver trials{program, transport};
  for (const fault& each : catalogue()) {
    if (chosen(each)) trials.sweep_fault(each, stride);
  }
  const bool held = trials.conclude();
  return reached_kind(trials, transport, first->kind) && held ? EXIT_SUCCESS : EXIT_FAILURE;
}

int sweep_sample(const std::string& program, const std::string& transport, std::uint64_t seed) {
  using enum fault_kind;
  const auto kinds = {cpp_heap, c_heap, system_call, short_send};
  fmt::print("seed {}\n", seed);
  warm_up(transport);
  driver trials{program, transport};
  for (const fault_kind kind : kinds) trials.sample_kind(kind, sample_per_kind, seed);
  bool held = trials.conclude();
  for (const fault_kind kind : kinds) held &= reached_kind(trials, transport, kind);
  return held ? EXIT_SUCCESS : EXIT_FAILURE;
}

int replay_trial(const std::string& transport, std::string_view name, std::size_t nth) {
  const auto what = std::ranges::find(catalogue(), name, &fault::name);
  if (what == catalogue().end() && name != "none") return print_usage();
  warm_up(transport);
  static record kept;
  run_trial(transport, {what != catalogue().end() ? &*what : nullptr, nth}, kept);
  fmt::print("{}{}\n", ending_names[static_cast<std::size_t>(kept.end)],
             kept.struck ? "" : ", with no fault");
  return EXIT_SUCCESS;
}

int sweep_main(const std::vector<std::string>& words) {
  const char* named = std::getenv("WEFT_TEST_TRANSPORT");  // NOLINT(concurrency-mt-unsafe)
  const std::string transport = named != nullptr ? named : "tcp";
  if (words.size() < 2 || (transport != "tcp" && transport != "udp" && transport != "shm")) {
    return print_usage();
  }
  const std::string& verb = words[1];
  const std::size_t number_at = verb == "sample" ? 2 : 3;
  std::size_t number = 1;
  if (words.size() < number_at || words.size() > number_at + 1 ||
      (words.size() > number_at && !tool::parse_all(words.back(), number))) {
    return print_usage();
  }
  if (verb == "all") return sweep_all(words[0], transport, words[2], number);
  if (verb == "sample") return sweep_sample(words[0], transport, number);
  return verb == "replay" ? replay_trial(transport, words[2], number) : print_usage();
}

}  // namespace
}  // namespace weft::sweep

int main(int argc, char** argv) { return weft::sweep::sweep_main({argv, argv + argc}); }
