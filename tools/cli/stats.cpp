#include "stats.hpp"

#include <fmt/format.h>

#include <weft/counters_format.hpp>

#include "console.hpp"

namespace weft::tool {
namespace {

template <class Counters>
void print_counters(const settings& chosen, std::string_view whose, const Counters& counted) {
  if (!chosen.stats) return;
  if (chosen.format == output::table) return say(fmt::format("\n{}\n{:#}", whose, counted));
  // A CSV file is one table, with no place for them.
  if (chosen.format == output::csv) return complain(fmt::format("{} {}", whose, counted));

  std::string line = fmt::format(R"({{"kind": "stats", "of": "{}")", whose);
  for (const auto& [name, value] : by_name(counted))
    line += fmt::format(R"(, "{}": {})", name, value);
  say(line + "}");
}

}  // namespace

void print_stats(const settings& chosen, const peer_counters& counted) {
  print_counters(chosen, "peer", counted);
}

void print_stats(const settings& chosen, const engine_counters& counted) {
  print_counters(chosen, "engine", counted);
}

}  // namespace weft::tool
