#pragma once

#include <string_view>

namespace weft::tool {

/// Prints one line on the standard error stream. Control characters in it are escaped.
void complain(std::string_view what);
/// Prints one line on the standard output stream, at once. Throws if it cannot.
void say(std::string_view line);

}  // namespace weft::tool
