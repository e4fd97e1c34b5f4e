#pragma once
#include <cstdlib>
inline std::size_t knob(const char* n, std::size_t d) {
  const char* v = getenv(n);
  return v ? std::size_t(atol(v)) : d;
}
