#pragma once

#include <memory>

#include <weft/transport/descriptor.hpp>
#include <weft/transport/environment.hpp>

#include "library.hpp"
#include "links/link.hpp"

namespace weft::transport::fabric {

/// A link on FI_EP_MSG: a connection for each path.
[[nodiscard]] std::unique_ptr<link> open_connected_link(owned_info provider, environment& env,
                                                        descriptor_set& wakers);

}  // namespace weft::transport::fabric
