#pragma once

#include <chrono>
#include <new>
#include <system_error>
#include <thread>

namespace weft::memory {

/// Of a step that could not have the memory that it needed, and so had no effect.
[[nodiscard]] inline std::error_code no_memory() noexcept {
  return std::make_error_code(std::errc::not_enough_memory);
}

/// Runs a step for which the system may refuse memory or another resource, and returns the refusal.
template <class Step>
[[nodiscard]] std::error_code attempt(Step step) noexcept {
  try {
    step();
    return {};
  } catch (const std::system_error& failure) {
    return failure.code();
  } catch (const std::bad_alloc&) {
    return no_memory();
  }
}

/// Repeats a step that can neither be left out nor put off, until there is memory for it.
template <class Step>
void insist(Step step) noexcept {
  while (attempt(step)) std::this_thread::sleep_for(std::chrono::milliseconds{1});
}

}  // namespace weft::memory
