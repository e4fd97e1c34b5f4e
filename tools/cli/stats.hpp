#pragma once

#include <weft/counters.hpp>

#include "settings.hpp"

namespace weft::tool {

/// Prints the counters in the chosen format, if `--stats` asked for them.
void print_stats(const settings& chosen, const peer_counters& counted);
void print_stats(const settings& chosen, const engine_counters& counted);

}  // namespace weft::tool
