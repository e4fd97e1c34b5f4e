#include <algorithm>

#include <weft/error.hpp>
#include <weft/transport/hub.hpp>

namespace weft::transport {

std::unique_ptr<listening> hub::listen(const address& local, session_acceptor& acceptor) {
  network& chosen = network_for(local.scheme);
  const settings& rules = environment_.settings;
  if (!local.is_loopback() && rules.secret.empty() && !rules.allow_unauthenticated) {
    throw std::system_error{errc::secret_required, local.to_string()};
  }
  return chosen.listen(local, acceptor);
}

std::unique_ptr<session> hub::dial(const address& remote) {
  return network_for(remote.scheme).dial(remote);
}

bool hub::poll() {
  bool any = false;
  for (const entry& each : networks_) any |= each.opened->poll();
  return any;
}

bool hub::prepare_to_sleep() {
  return std::ranges::all_of(networks_, &network::prepare_to_sleep, &entry::opened);
}

bool hub::greeting() const noexcept {
  return std::ranges::any_of(networks_, &network::greeting, &entry::opened);
}

pool_usage hub::pools() const noexcept {
  pool_usage total;
  for (const entry& each : networks_) {
    const pool_usage usage = each.opened->pools();
    total.fragments_in_use += usage.fragments_in_use;
    total.allocated_bytes += usage.allocated_bytes;
  }
  return total;
}

network& hub::network_for(const std::string& scheme) {
  const auto known = std::ranges::find(networks_, scheme, &entry::scheme);
  if (known != networks_.end()) return *known->opened;
  networks_.push_back({scheme, open_(scheme, environment_)});
  return *networks_.back().opened;
}

}  // namespace weft::transport
