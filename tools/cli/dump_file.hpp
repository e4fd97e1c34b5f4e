#pragma once

#include <string>

namespace weft::tool {

/// Prints the items of the pack buffer in a file. Throws if it cannot be read, or after printing
/// the items that come before a fault.
void dump_file(const std::string& path);

}  // namespace weft::tool
