#pragma once

#include <charconv>
#include <string_view>
#include <system_error>

namespace weft::tool {

/// Whether all of `text` is a number that fits.
[[nodiscard]] bool parse_all(std::string_view text, auto& number) {
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && stop == text.end();
}

}  // namespace weft::tool
