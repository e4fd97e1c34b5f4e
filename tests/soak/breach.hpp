#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace weft::soak {

/// Something happened that weft's contract rules out. It ends the run.
struct breach : std::runtime_error {
  template <class... Parts>
  explicit breach(fmt::format_string<Parts...> what, Parts&&... parts)
      : runtime_error{fmt::format(what, std::forward<Parts>(parts)...)} {}
};

}  // namespace weft::soak
