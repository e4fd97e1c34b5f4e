// Numbers as people type them and like to read them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <weft/serial/typed_text.hpp>

namespace weft::tool {

using serial::lower_case;
using serial::trimmed;

/// A finite number, with nothing else but white space.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);
/// A whole number of bytes, such as `100`, `4k`, `1.5 MiB` or `2GB`. Units are powers of 1024.
[[nodiscard]] std::optional<std::size_t> parse_size(std::string_view text);

[[nodiscard]] std::string size_text(std::size_t bytes);
[[nodiscard]] std::string time_text(double seconds);
/// With a decimal prefix, such as `8.61 M` before the `unit` "/s".
[[nodiscard]] std::string rate_text(double per_second, std::string_view unit);

}  // namespace weft::tool
