#pragma once

#include <functional>
#include <string>

#include "settings.hpp"

namespace weft::tool {

enum class clients : bool { one, any_number };

/// Listens at `address`, tells `announce` what was bound, and serves until the one client has
/// closed, or else until SIGINT or SIGTERM. Throws if it cannot listen.
void serve(const std::string& address, const settings& chosen, clients served,
           const std::function<void(const std::string&)>& announce);

}  // namespace weft::tool
