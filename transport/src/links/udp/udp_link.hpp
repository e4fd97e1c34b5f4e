#pragma once

#include <memory>

#include <weft/transport/descriptor.hpp>
#include <weft/transport/environment.hpp>

#include "links/link.hpp"

namespace weft::transport::udp {

/// A link on the kernel's UDP sockets: one for each local address, shared by all its paths.
///
/// libfabric's UDP provider sends the same packets, but makes a system call for each.
[[nodiscard]] std::unique_ptr<link> open_udp_link(environment& env, descriptor_set& wakers);

}  // namespace weft::transport::udp
