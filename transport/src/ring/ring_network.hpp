#pragma once

#include <memory>

#include <weft/transport/descriptor.hpp>
#include <weft/transport/network.hpp>

namespace weft::transport::ring {

/// Sessions between processes of one user on this host, in shared memory.
[[nodiscard]] std::unique_ptr<network> open_ring_network(environment& env, descriptor_set& wakers);

}  // namespace weft::transport::ring
