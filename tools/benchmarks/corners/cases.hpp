// Each case times an unusual way of using weft beside the plain way, on one transport.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace weft::tool {

void time_sizes(const std::string& transport);
void time_tokens(const std::string& transport);
void time_both_ways(const std::string& transport);
void time_await_each(const std::string& transport);
void time_receives(const std::string& transport);
void time_adaptive_waiting(const std::string& transport);
void time_many_tags(const std::string& transport);
void time_beside_bulk(const std::string& transport);
void time_crowd(const std::string& transport);
void time_fan_in(const std::string& transport);

/// With three digits and a unit.
[[nodiscard]] inline std::string shown_time(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:.3g} ns", seconds * 1e9);
  if (seconds < 1e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  return fmt::format("{:.3g} ms", seconds * 1e3);
}

/// Prints one figure, and its target if it has one.
inline void report(std::string_view what, std::string_view figure, std::string_view target = {},
                   bool met = true) {
  fmt::print("  {:<50} {:<28} {}{}\n", what, figure, target, met ? "" : "  MISSED");
  static_cast<void>(std::fflush(stdout));
}

/// Prints a time that is to be at most `limit` times the plain one.
inline void report_beside(std::string_view what, double seconds, double plain_seconds,
                          double limit) {
  const double ratio = seconds / plain_seconds;
  report(what, fmt::format("{}, {:.2f}x {}", shown_time(seconds), ratio, shown_time(plain_seconds)),
         fmt::format("up to {}x", limit), ratio <= limit);
}

}  // namespace weft::tool
