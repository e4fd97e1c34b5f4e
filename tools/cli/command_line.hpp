#pragma once

#include <optional>

#include "settings.hpp"

namespace weft::tool {

/// Nothing if the program is to exit with `status` instead, having said why.
[[nodiscard]] std::optional<settings> parse_command_line(int argc, char** argv,
                                                         exit_status& status);

}  // namespace weft::tool
