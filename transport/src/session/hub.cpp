#include <algorithm>

#include <weft/error.hpp>
#include <weft/transport/hub.hpp>
#include <weft/transport/own_call.hpp>

namespace weft::transport {

std::unique_ptr<listening> hub::listen(const address& local, session_acceptor& acceptor) {
  network& chosen = network_for({local, true});
  const settings& rules = environment_.settings;
  const bool guarded = !rules.secret.empty() || !local.secret.empty();
  if (!local.is_loopback() && !guarded && !rules.allow_unauthenticated) {
    throw std::system_error{errc::secret_required, local.to_string()};
  }
  const own_call ours;
  return chosen.listen(local, acceptor);
}

std::unique_ptr<session> hub::dial(const address& remote) {
  network& chosen = network_for({remote, false});
  const own_call ours;
  return chosen.dial(remote);
}

// A system call takes as long as several round trips over a ring. So while a ring is in use, a
// network that needs one and has been quiet is polled only now and then.
bool hub::poll_several() {
  constexpr duration lately = std::chrono::microseconds{100};
  constexpr duration now_and_then = std::chrono::microseconds{10};
  const instant now = environment_.timers.now();
  bool any = false;
  for (entry& each : networks_) {
    const bool costly = each.opened->polls_by_system_call();
    if (costly && now < ring_last_active_ + lately && now > each.last_active + lately &&
        now < each.last_polled + now_and_then) {
      continue;
    }
    each.last_polled = now;
    if (!each.opened->poll()) continue;
    (costly ? each.last_active : ring_last_active_) = now;
    any = true;
  }
  return any;
}

bool hub::prepare_to_sleep() {
  const own_call ours;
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

network& hub::network_for(const first_use& wanted) {
  const std::string& scheme = wanted.where.scheme;
  const auto known = std::ranges::find(networks_, scheme, &entry::scheme);
  if (known != networks_.end()) return *known->opened;
  networks_.push_back({scheme, open_(wanted, environment_)});
  return *networks_.back().opened;
}

}  // namespace weft::transport
