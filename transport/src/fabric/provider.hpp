// Choosing a provider, and describing endpoints to it.
#pragma once

#include <string>

#include "../socket_address.hpp"
#include "library.hpp"

namespace weft::transport::fabric {

/// Both throw `std::system_error` with `errc::provider_missing`.
[[nodiscard]] owned_info find_tcp_provider();
[[nodiscard]] owned_info find_udp_provider();

/// `provider` for an endpoint bound to `local`.
[[nodiscard]] owned_info bound_to(const fi_info& provider, const socket_address& local);
/// `provider` for an endpoint that reaches `remote` from whichever address the route gives.
[[nodiscard]] owned_info aimed_at(const fi_info& provider, const socket_address& remote);

/// The address that an endpoint is bound to.
[[nodiscard]] socket_address name_of(fid& endpoint);

/// Throws `std::system_error` unless the host is numeric.
[[nodiscard]] socket_address numeric(const address& where);

}  // namespace weft::transport::fabric
