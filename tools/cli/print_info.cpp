#include "print_info.hpp"

#include <string>

#include <fmt/format.h>

#include <weft/info.hpp>

#include "console.hpp"

namespace weft::tool {

void print_info() {
  const library_info about = info();
  const std::string& libfabric = about.libfabric_version;
  say(fmt::format("weft {}, wire version {}", about.version, about.wire_version));
  say(fmt::format("Asio {}", about.asio_version));
  say(fmt::format("libfabric {}\n", libfabric.empty() ? "cannot be loaded" : libfabric));
  for (const transport_info& each : about.transports) {
    say(fmt::format("{:<18}{:<10}{}", each.scheme, each.usable ? "usable" : "unusable",
                    each.detail));
  }
}

}  // namespace weft::tool
