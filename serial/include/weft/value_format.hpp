// Lets fmt print a `weft::value`. A header of its own, so that only those who print pay for fmt.
#pragma once

#include <fmt/format.h>

#include <weft/value.hpp>

/// Takes the fill, alignment and width of a string.
template <>
struct fmt::formatter<weft::value> : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(const weft::value& from, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(weft::to_string(from), context);
  }
};
