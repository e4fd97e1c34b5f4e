#include "driver.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <random>
#include <system_error>

#include <fmt/format.h>

#include "allocator.hpp"
#include "trial.hpp"

namespace weft::sweep {
namespace {

// A trial that loses a peer mostly sleeps, so several share a core.
constexpr std::size_t trials_at_once = 3;
// For a trial that is stuck inside one call, where its own bounds cannot act.
constexpr unsigned trial_seconds = 20;
// The number of calls varies a little from run to run.
constexpr std::size_t misses_at_the_end = 3;

std::size_t index_of(const fault& what) {
  return static_cast<std::size_t>(&what - catalogue().data());
}

[[noreturn]] void throw_errno(const char* call) {
  throw std::system_error{errno, std::system_category(), call};
}

// The parent tells of a breach, so standard error is kept only for a sanitizer's report.
[[noreturn]] void be_child(std::string_view transport, const plan& chosen, record& kept) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  if (replaces_malloc) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  alarm(trial_seconds);
  run_trial(transport, chosen, kept);
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace

driver::driver(std::string program, std::string transport)
    : program_{std::move(program)}, transport_{std::move(transport)}, workers_(trials_at_once) {
  for (worker& each : workers_) {
    void* shared =
        mmap(nullptr, sizeof(record), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) throw_errno("mmap");
    each.kept = new (shared) record;
  }
  start_child({});
  reap_all();
  chances_ = workers_.front().kept->chances;
}

void driver::sweep_fault(const fault& what, std::size_t stride) {
  const std::size_t chances = chances_[index_of(what)];
  const tally& so_far = tallies_[index_of(what)];
  if (chances == 0) return;
  for (std::size_t nth = 1; nth <= (2 * chances) + 10; nth += stride) {
    if (so_far.missed >= (nth > chances ? 1 : misses_at_the_end)) return;
    start_child({&what, nth});
  }
}

void driver::sample_kind(fault_kind kind, std::size_t count, std::uint64_t seed) {
  std::vector<double> weights;
  for (const fault& each : catalogue()) {
    weights.push_back(each.kind == kind ? static_cast<double>(chances_[index_of(each)]) : 0);
  }
  if (std::ranges::max(weights) == 0) return;
  std::mt19937_64 random{seed};
  std::discrete_distribution<std::size_t> pick{weights.begin(), weights.end()};
  for (; count > 0; --count) {
    const std::size_t index = pick(random);
    start_child({&catalogue()[index], 1 + (random() % chances_[index])});
  }
}

void driver::start_child(const plan& chosen) {
  if (std::ranges::find(workers_, 0, &worker::child) == workers_.end()) reap_child();
  worker& idle = *std::ranges::find(workers_, 0, &worker::child);
  (void)std::fflush(stdout);
  idle.chosen = chosen;
  *idle.kept = {};
  idle.child = fork();
  if (idle.child < 0) throw_errno("fork");
  if (idle.child == 0) be_child(transport_, chosen, *idle.kept);
}

void driver::reap_child() {
  int status = 0;
  const pid_t ended = wait(&status);
  if (ended < 0) throw_errno("wait");
  const auto done = std::ranges::find(workers_, ended, &worker::child);
  if (done == workers_.end()) return reap_child();
  done->child = 0;
  record& kept = *done->kept;
  if (WIFSIGNALED(status)) kept.end = WTERMSIG(status) == SIGALRM ? ending::hang : ending::crash;
  const bool breached = kept.end >= ending::wrong_result;
  if (breached) report_breach(*done, status);
  if (done->chosen.what == nullptr) return;
  tally& total = tallies_[index_of(*done->chosen.what)];
  ++(kept.struck ? total.struck : total.missed);
  if (kept.struck || breached) ++total.endings[static_cast<std::size_t>(kept.end)];
}

void driver::reap_all() {
  while (std::ranges::any_of(workers_, [](const worker& each) { return each.child != 0; })) {
    reap_child();
  }
}

void driver::report_breach(const worker& done, int status) {
  ++breaches_;
  const record& kept = *done.kept;
  std::string detail = kept.detail.data();
  if (WIFSIGNALED(status)) detail = fmt::format("SIG{}", sigabbrev_np(WTERMSIG(status)));
  const std::string name = done.chosen.what != nullptr
                               ? fmt::format("{} {}", done.chosen.what->name, done.chosen.nth)
                               : "none 0";
  fmt::print("FAILED {}{}: {}, in \"{}\": {}\n  WEFT_TEST_TRANSPORT={} {} replay {}\n", name,
             kept.struck ? "" : " (not reached)", ending_names[static_cast<std::size_t>(kept.end)],
             kept.stage.data(), detail, transport_, program_, name);
}

std::size_t driver::strikes_of(fault_kind kind) const {
  std::size_t count = 0;
  for (const fault& each : catalogue()) {
    if (each.kind == kind) count += tallies_[index_of(each)].struck;
  }
  return count;
}

bool driver::conclude() {
  reap_all();
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
    std::string line;
    for (std::size_t end = 0; end < ending_names.size(); ++end) {
      std::size_t count = 0;
      for (const fault& each : catalogue()) {
        if (each.kind == fault_kind(kind)) count += tallies_[index_of(each)].endings[end];
      }
      if (count > 0) line += fmt::format(", {} {}", count, ending_names[end]);
    }
    if (line.empty()) continue;
    fmt::print("{} {}: {} faults{}\n", transport_, kind_names[kind], strikes_of(fault_kind(kind)),
               line);
  }
  fmt::print("{} breaches of the contract\n", breaches_);
  return breaches_ == 0;
}

}  // namespace weft::sweep
