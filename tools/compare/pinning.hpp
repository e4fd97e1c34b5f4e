#pragma once

#include <sched.h>

#include <fmt/format.h>

#include <weft/transport/descriptor.hpp>

namespace weft::tool {

/// Throws `std::system_error` if this process may not run there.
inline void pin_to_core(unsigned core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  transport::checked(sched_setaffinity(0, sizeof cores, &cores),
                     fmt::format("cannot pin to core {}", core).c_str());
}

}  // namespace weft::tool
