// The mixed exchange between a server and its clients, from the first engine to the last.
#pragma once

#include <string_view>

#include "injection.hpp"

namespace weft::sweep {

/// Returns only if the contract held.
[[nodiscard]] ending run_exchange(std::string_view transport);

}  // namespace weft::sweep
