#pragma once

#include <chrono>
#include <cstdint>

namespace weft::soak {

/// Runs rounds of traffic and kills for at least `duration`, and on until every rare branch has
/// been reached. After each round the traffic stops, and the residents are measured. Prints a line
/// for each round, and the tally. Throws `breach`.
void supervise(std::chrono::seconds duration, std::uint64_t seed);

}  // namespace weft::soak
