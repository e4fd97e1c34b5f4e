#pragma once

namespace weft::memory {

/// Where in the application's source something was asked for.
struct call_site {
  /// As a default argument, this is the caller.
  [[nodiscard]] static constexpr call_site here(const char* in_file = __builtin_FILE(),
                                                unsigned on_line = __builtin_LINE()) noexcept {
    return {in_file, on_line};
  }

  const char* file = "";
  unsigned line = 0;
};

}  // namespace weft::memory
