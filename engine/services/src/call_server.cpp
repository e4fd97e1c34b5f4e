#include <stdexcept>

#include <fmt/format.h>

#include <weft/call_server.hpp>

#include "dispatcher.hpp"
#include "served_peer.hpp"

namespace weft {

void detail::serve_operation::begin() {
  const auto served = std::make_shared<served_peer>(server_, *this);
  served_ = served.get();
  served->start();
}

bool detail::serve_operation::withdraw() {
  served_->ask_to_stop();
  return false;  // Its handlers must return first.
}

call_server::call_server(const call_server_options& chosen)
    : dispatcher_{std::make_shared<detail::dispatcher>(chosen)} {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument{fmt::format("weft: call_server_options::{}", rule)};
  };
  require(chosen.channel <= UINT16_MAX, "channel must be at most 65535");
  require(chosen.running_limit > 0, "running_limit must be at least 1");
  require(chosen.peer_running_limit > 0, "peer_running_limit must be at least 1");
  require(chosen.request_limit_bytes >= 64, "request_limit_bytes must be at least 64");
  require(chosen.unpacked_limit_bytes >= 64, "unpacked_limit_bytes must be at least 64");
}

void call_server::add(std::uint32_t id, std::unique_ptr<detail::any_method> served) {
  if (!checked().add(id, std::move(served))) {
    throw std::invalid_argument{fmt::format("weft: method {} has a handler already", id)};
  }
}

peer call_server::on_its_channel(const peer& client) const {
  return client.channel(checked().settings.channel);
}

detail::dispatcher& call_server::checked() const {
  if (!dispatcher_)
    throw std::logic_error{"weft: the handle is empty; the call_server was moved from"};
  return *dispatcher_;
}

}  // namespace weft
