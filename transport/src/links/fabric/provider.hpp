// Choosing a provider, and describing endpoints to it.
#pragma once

#include <string>
#include <vector>

#include <weft/transport/network.hpp>

#include "library.hpp"
#include "posix/socket_address.hpp"

namespace weft::transport::fabric {

/// All three throw `std::system_error` with `errc::provider_missing`.
[[nodiscard]] owned_info find_tcp_provider();
/// The best kind of endpoint that the provider has, on whichever device it lists first. For a
/// provider that speaks IP that may be an outside interface, so this is only for describing it.
[[nodiscard]] owned_info describe_provider(const std::string& name);

/// The same, on the device that `first` is on or is reached through. Also throws if `first` is not
/// the provider's kind of address.
[[nodiscard]] owned_info find_provider(const std::string& name, const first_use& first);
/// Throws `std::system_error` unless `where` is the provider's kind of address.
void check_form(const fi_info& provider, const address& where);

/// Those that might carry messages, whether or not they have a device here.
[[nodiscard]] std::vector<std::string> provider_names();

/// `provider` for an endpoint bound to `local`.
[[nodiscard]] owned_info bound_to(const fi_info& provider, const socket_address& local);
/// `provider` for an endpoint that reaches `remote` from whichever address the route gives.
[[nodiscard]] owned_info aimed_at(const fi_info& provider, const socket_address& remote);

}  // namespace weft::transport::fabric
