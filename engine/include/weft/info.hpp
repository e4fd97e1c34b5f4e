// What this build of weft is, and what it can use on this machine.
#pragma once

#include <string>
#include <vector>

#include <weft/export.hpp>

namespace weft {

struct transport_info {
  std::string scheme;
  bool usable = false;
  std::string detail;  ///< What carries it, or why it cannot be used.
  bool named = false;  ///< It takes no host and port: listen on `scheme://`.
};

struct library_info {
  std::string version;
  unsigned wire_version = 0;  ///< Engines connect only if theirs are equal.
  std::string asio_version;
  std::string libfabric_version;  ///< Empty if libfabric cannot be loaded.
  std::vector<transport_info> transports;
};

/// Loads libfabric to ask it, but binds and sends nothing.
[[nodiscard]] WEFT_EXPORT library_info info();

}  // namespace weft
