#include "world.hpp"

#include <stdexcept>

#include "session/packet_network.hpp"

namespace weft::test {

node::node(medium& air, const options& chosen, std::uint64_t seed)
    : air_{air},
      core_{std::make_shared<detail::core>(
          chosen, transport::random_source{seed},
          [&air](const transport::first_use& /*first*/, transport::environment& shared) {
            return std::make_unique<transport::packet_network>(shared, air.open_link(shared));
          },
          static_cast<driver&>(*this))},
      lease_{core_->hold()} {}

node::~node() {
  core_->shut_down();
  core_->discard_operations();
}

listener node::listen(std::uint16_t port) {
  core_->enter();
  return core_->listen({"udp", "127.0.0.1", port});
}

pending node::connect(const std::string& address) {
  pending result;
  detail::initiate<detail::connect_operation>(result.completion(), {lease_}, address);
  return result;
}

bool node::pass() {
  read_clock();
  core_->take_in();
  for (int left = 50; left > 0 && core_->has_ready(); --left) core_->run_next();
  core_->end_pass();
  core_->fall_asleep();
  return core_->has_work();
}

std::pair<peer, peer> world::join(node& from, node& to) {
  const listener port = to.listen();
  peer dialled = finish(from.connect(port.address()))->connected;
  return {std::move(dialled), finish(accept(port))->connected};
}

void world::step() {
  while (!actions_.empty() && actions_.begin()->first <= air.now) {
    actions_.extract(actions_.begin()).mapped()();
  }
  bool busy = false;
  for (node& each : nodes_) busy |= !each.frozen && each.pass();

  transport::instant next = actions_.empty() ? transport::instant::max() : actions_.begin()->first;
  next = std::min({next, air.next_arrival(), air.now + (busy ? 0s : 1s)});
  for (const node& each : nodes_) {
    if (each.frozen) continue;
    if (each.core().has_work()) next = air.now;
    next = std::min(next, each.core().env.timers.next_deadline());
  }
  next_ = std::max(next, air.now + 1us);
}

void world::until(const std::function<bool()>& holds) {
  const transport::instant give_up = air.now + 10min;
  for (next_ = air.now; !holds(); step()) {
    air.now = next_;
    if (air.now > give_up) throw std::runtime_error{"the simulation hangs"};
  }
}

void world::run_for(transport::duration time) {
  bool over = false;
  after(time, [&] { over = true; });
  until([&] { return over; });
}

std::error_code world::ended(const pending& operation) {
  until([&] { return operation.done(); });
  return operation->error;
}

pending world::finish(const pending& operation) {
  if (const std::error_code error = ended(operation)) throw std::system_error{error};
  return operation;
}

}  // namespace weft::test
