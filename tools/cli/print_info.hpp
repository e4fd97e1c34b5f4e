#pragma once

namespace weft::tool {

/// Prints the versions, and whether each transport is usable.
void print_info();

}  // namespace weft::tool
