#include "injection.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace weft::sweep {
namespace {

// A spell also ends with time, or an engine that waits for memory would wait out its peers.
constexpr unsigned spell_allocations = 40;
constexpr std::chrono::milliseconds spell_time{60};

// Volatile, because the compiler takes it that `malloc` reads no variable of the program's.
thread_local volatile bool thread_exposed = false;

struct injector {
  plan chosen;
  record* kept = nullptr;
  std::size_t counted = 0;
  unsigned shelter_holds = 0;
  bool calm = false;
  unsigned spell_left = 0;
  std::chrono::steady_clock::time_point spell_end;
};
constinit injector injecting;

bool fits(const fault& what, std::string_view call, subject on) noexcept {
  return what.call == call && (what.subjects & on) != 0;
}

// A place for a debugger's breakpoint.
[[gnu::noinline]] void strike() noexcept {
  injecting.kept->struck = true;
  if (injecting.chosen.what->how != manner::spell) return;
  injecting.spell_left = spell_allocations;
  injecting.spell_end = std::chrono::steady_clock::now() + spell_time;
}

}  // namespace

void begin_run(const plan& chosen, record& kept) noexcept {
  kept = {};
  injecting = {.chosen = chosen, .kept = &kept};
}

const plan& current_plan() noexcept { return injecting.chosen; }
record& current_record() noexcept { return *injecting.kept; }

[[gnu::noinline]] void breach(ending how, std::string_view detail) noexcept {
  set_exposed(false);
  record& kept = current_record();
  kept.end = how;
  detail.copy(kept.detail.data(), kept.detail.size() - 1);
  (void)std::fprintf(stderr, "in \"%s\": %s\n", kept.stage.data(), kept.detail.data());
  std::_Exit(EXIT_FAILURE);
}

bool set_exposed(bool now) noexcept {
  const bool before = thread_exposed;
  thread_exposed = now;
  return before;
}

bool is_exposed() noexcept { return thread_exposed && injecting.shelter_holds == 0; }

void hold_shelter() noexcept { ++injecting.shelter_holds; }
void release_shelter() noexcept { --injecting.shelter_holds; }

void set_calm(bool now) noexcept {
  injecting.calm = now;
  injecting.spell_left = 0;
}

bool is_calm() noexcept { return injecting.calm; }

bool may_strike(std::string_view call) noexcept {
  if (!is_exposed() || injecting.calm || injecting.kept->struck) return false;
  return injecting.chosen.what == nullptr || injecting.chosen.what->call == call;
}

const fault* strikes(std::string_view call, subject on) noexcept {
  if (!may_strike(call)) return nullptr;
  const fault* what = injecting.chosen.what;
  if (what == nullptr) {
    for (std::size_t index = 0; index < catalogue().size(); ++index) {
      if (fits(catalogue()[index], call, on)) ++injecting.kept->chances[index];
    }
    return nullptr;
  }
  if (!fits(*what, call, on) || ++injecting.counted != injecting.chosen.nth) return nullptr;
  strike();
  return what;
}

bool allocation_fails(std::string_view call) noexcept {
  if (!is_exposed()) return false;
  if (injecting.spell_left == 0) return strikes(call, on_other) != nullptr;
  // A spell that began in C++ spares C, so that it tries weft's recovery and not libfabric's.
  if (call == "malloc" && injecting.chosen.what->kind == fault_kind::cpp_heap) return false;
  --injecting.spell_left;
  return std::chrono::steady_clock::now() < injecting.spell_end;
}

}  // namespace weft::sweep
