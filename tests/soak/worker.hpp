#pragma once

#include <cstdint>

#include "board.hpp"

namespace weft::soak {

/// The whole life of a worker process. It listens on every transport, and on each holds one
/// conversation after another with the other workers, until the board says to finish.
///
/// Exits with 0, or with 1 after printing the breach and the engine's last words.
[[noreturn]] void work(board& shared, life self, std::uint64_t seed);

}  // namespace weft::soak
