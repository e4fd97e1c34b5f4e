// Runs trials in child processes, and adds up how they ended.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "injection.hpp"

namespace weft::sweep {

class driver {
 public:
  /// Runs the exchange with no fault, to learn how many chances each fault has.
  driver(std::string program, std::string transport);

  /// Tries `what` at every `stride`th call that it fits, until runs no longer reach that call.
  void sweep_fault(const fault& what, std::size_t stride);
  /// Tries some faults of `kind`, each at a random call.
  void sample_kind(fault_kind kind, std::size_t count, std::uint64_t seed);

  /// Waits for the last trials and prints the totals. True if the contract held throughout.
  [[nodiscard]] bool conclude();
  [[nodiscard]] std::size_t strikes_of(fault_kind kind) const;

 private:
  struct worker {
    pid_t child = 0;
    plan chosen;
    record* kept = nullptr;
  };
  struct tally {
    std::array<std::size_t, ending_names.size()> endings{};
    std::size_t struck = 0;
    std::size_t missed = 0;
  };

  void start_child(const plan& chosen);
  void reap_child();
  void reap_all();
  void report_breach(const worker& done, int status);

  std::string program_;
  std::string transport_;
  std::vector<worker> workers_;
  std::array<std::size_t, most_faults> chances_{};
  std::array<tally, most_faults> tallies_{};
  std::size_t breaches_ = 0;
};

}  // namespace weft::sweep
