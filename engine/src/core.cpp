#include "core.hpp"

#include <weft/transport/loop_session.hpp>
#include <weft/transport/own_call.hpp>

#include "validation.hpp"

namespace weft::detail {

core::core(const options& chosen, transport::random_source random, transport::hub::opener open,
           driver& runner)
    : scheduler{validated(chosen), random, runner}, networks{env, std::move(open)} {}

bool core::take_in() noexcept {
  read_mail();
  const transport::own_call ours;  // A poll accepts connections, and a timer dials again.
  const bool any = networks.poll();
  peers.take_in();
  return env.timers.run_expired() || any;
}

void core::end_pass() noexcept {
  peers.end_turn();
  matching.readers.end_pass();
}

void core::require_alive() const {
  if (abandoned)
    throw std::system_error{aborted(), "the engine is gone, or its executor has shut down"};
}

listener core::listen(const transport::address& local) {
  require_alive();
  const auto opened = std::make_shared<acceptor>(*this, peers, networks, local);
  std::string bound = opened->bound().to_string();
  acceptors_.push_back(opened);
  return {hold(), opened, std::move(bound)};
}

void core::stop_listening(const acceptor& closed) {
  std::erase_if(acceptors_, [&](const auto& each) { return each.get() == &closed; });
}

peer core::connect_to_self() {
  require_alive();
  if (!peers.make_room_for_a_peer()) throw std::system_error{errc::budget_exhausted};
  return peer{handle{peers.adopt(std::make_unique<transport::loop_session>(env), nullptr).hold()}};
}

void core::close_peers() {
  acceptors_.clear();
  grants.drop_all();
  for (connection& each : peers.all()) each.close();
}

void core::close_links() {
  for (connection& each : peers.all()) each.abort();
  due.clear();
  networks.close();
}

engine_counters core::counters() const noexcept {
  engine_counters total = peers.counters();
  const transport::pool_usage pools = networks.pools();
  total.packets_dropped = env.packets_dropped;
  total.fragments_in_use = pools.fragments_in_use;
  total.pool_bytes = pools.allocated_bytes;
  total.registrations = env.regions.registrations_made();
  total.registrations_reused = env.regions.registrations_reused();
  total.idle_region_bytes = env.regions.idle_bytes();
  return total;
}

}  // namespace weft::detail
