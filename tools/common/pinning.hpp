#pragma once

#include <sched.h>

#include <string>

#include <weft/transport/descriptor.hpp>

namespace weft::tool {

/// Throws `std::system_error` if this process may not run there.
inline void pin_to_core(unsigned core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  const std::string what = "cannot pin to core " + std::to_string(core);
  transport::checked(sched_setaffinity(0, sizeof cores, &cores), what.c_str());
}

}  // namespace weft::tool
