// Lets fmt print counters. A header of its own, so that only those who print pay for fmt.
#pragma once

#include <utility>

#include <fmt/format.h>

#include <weft/counters.hpp>

namespace weft::detail {

struct counters_formatter {
  constexpr auto parse(fmt::format_parse_context& context) {
    const auto* next = context.begin();
    as_table = next != context.end() && *next == '#';
    return as_table ? next + 1 : next;
  }

  template <class Counters, class Context>
  auto format(const Counters& counted, Context& context) const {
    auto out = context.out();
    for (bool first = true; const auto& [name, value] : by_name(counted)) {
      if (!std::exchange(first, false)) *out++ = as_table ? '\n' : ' ';
      out = as_table ? fmt::format_to(out, "{:<22}{:>16}", name, value)
                     : fmt::format_to(out, "{}={}", name, value);
    }
    return out;
  }

  bool as_table = false;
};

}  // namespace weft::detail

/// `{}` gives one line of `name=value` pairs, and `{:#}` a table with a line for each counter.
template <>
struct fmt::formatter<weft::peer_counters> : weft::detail::counters_formatter {};
template <>
struct fmt::formatter<weft::engine_counters> : weft::detail::counters_formatter {};
