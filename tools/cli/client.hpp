#pragma once

#include <string>

#include "settings.hpp"

namespace weft::tool {

/// Measures each size against the server at `address`, and prints each result as it comes.
void measure(const std::string& address, const settings& chosen);

}  // namespace weft::tool
