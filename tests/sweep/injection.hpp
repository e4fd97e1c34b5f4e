// Decides which call fails, and keeps the record of one run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "catalogue.hpp"

namespace weft::sweep {

/// The fault of one run: at the `nth` call that it fits, from 1. With no fault, nothing fails.
struct plan {
  const fault* what = nullptr;
  std::size_t nth = 0;
};

enum class ending : std::uint8_t {
  clean,
  operation_failed,
  peer_ended,
  libfabric_crashed,
  libfabric_leaked,
  // The others break the contract.
  wrong_result,
  escaped_exception,
  leak,
  hang,
  terminated,
  crash,
};
inline constexpr std::array<std::string_view, 11> ending_names{"clean",
                                                               "operation failed",
                                                               "peer ended",
                                                               "crash within libfabric",
                                                               "leak within libfabric",
                                                               "wrong result",
                                                               "exception out of run()",
                                                               "leak",
                                                               "hang",
                                                               "terminate",
                                                               "crash"};

/// Plain bytes, so that it can lie in shared memory and outlive a crash.
struct record {
  ending end = ending::crash;
  bool struck = false;
  std::array<char, 400> detail{};
  std::array<char, 32> stage{};
  /// With no fault planned: how many calls each fault of the catalogue would have fitted.
  std::array<std::size_t, most_faults> chances{};
};

void begin_run(const plan& chosen, record& kept) noexcept;
[[nodiscard]] const plan& current_plan() noexcept;
[[nodiscard]] record& current_record() noexcept;
/// Records a breach of the contract, and ends the process.
[[noreturn]] void breach(ending how, std::string_view detail) noexcept;

/// Calls count, and can fail, only on an exposed thread. Returns what it was.
bool set_exposed(bool now) noexcept;
[[nodiscard]] bool is_exposed() noexcept;

template <bool Exposed>
class exposure {
 public:
  exposure() noexcept : before_{set_exposed(Exposed)} {}
  exposure(const exposure&) = delete;
  exposure& operator=(const exposure&) = delete;
  ~exposure() { set_exposed(before_); }

 private:
  bool before_;
};
/// Around calls into weft and Asio.
using exposed = exposure<true>;
/// Around the test's own work within those.
using sheltered = exposure<false>;

/// Shelters everything from one until the other, across handlers. They nest.
void hold_shelter() noexcept;
void release_shelter() noexcept;

/// During a calm nothing counts and nothing fails. It ends a spell for good.
void set_calm(bool now) noexcept;
[[nodiscard]] bool is_calm() noexcept;

/// Whether `strikes` could count this call, which spares finding out its subject.
[[nodiscard]] bool may_strike(std::string_view call) noexcept;
/// Counts a call. Returns the fault if it is to fail.
[[nodiscard]] const fault* strikes(std::string_view call, subject on) noexcept;
/// The same for an allocation, which also fails during a spell.
[[nodiscard]] bool allocation_fails(std::string_view call) noexcept;

}  // namespace weft::sweep
