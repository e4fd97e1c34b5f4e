#include "launcher.hpp"

#include <atomic>
#include <cstdlib>
#include <string_view>

#include <fmt/format.h>

#include <weft/serial/typed_text.hpp>

#include "join_error.hpp"

namespace weft::detail {
namespace {

std::atomic<bool> launcher_turn_taken = false;

std::string_view environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): weft sets none
  return value != nullptr ? value : "";
}

}  // namespace

bool has_launcher() {
  if (!environment_variable("PMIX_NAMESPACE").empty()) return true;
  // Not SLURM_NTASKS, which a batch script has too.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string_view size = environment_variable(name);
    if (size.empty() || size == "1") continue;
    throw std::system_error{join_error(
        join_errc::pmix_missing,
        fmt::format("{} is {}, but the launcher offers no PMIx; use Open MPI's mpirun, or "
                    "srun --mpi=pmix",
                    name, serial::in_quotes(size)))};
  }
  return false;
}

void launcher_turn::take() {
  if (!launcher_turn_taken.exchange(true)) return;
  const std::error_condition kind = join_errc::out_of_step;
  throw std::system_error{join_error(join_errc::out_of_step, kind.message())};
}

void launcher_turn::give_back() noexcept { launcher_turn_taken = false; }

}  // namespace weft::detail
