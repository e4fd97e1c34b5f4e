#pragma once

#include <weft/options.hpp>

namespace weft::detail {

/// Throws `std::invalid_argument`, naming the option and its range, if one is senseless.
[[nodiscard]] options validated(options chosen);

}  // namespace weft::detail
