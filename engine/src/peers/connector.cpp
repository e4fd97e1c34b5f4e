#include "connector.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

namespace weft::detail {

void connector::begin() noexcept {
  const std::error_code error = memory::attempt([this] {
    remote_ = transport::address::parse(connect_->address);
    remote_.secret = connect_->address_secret;
    if (!remote_.needs_lookup()) return on_looked_up({remote_.host}, {});
    engine_.look_up(remote_.host, [waiting = weak_from_this()](std::vector<std::string> hosts,
                                                               std::error_code failure) {
      if (const auto self = waiting.lock()) self->on_looked_up(std::move(hosts), failure);
    });
  });
  if (error) on_failed(error);
}

void connector::abandon() {
  connect_ = nullptr;
  if (trying_ != nullptr) std::exchange(trying_, nullptr)->abort();
}

void connector::on_looked_up(std::vector<std::string> hosts, std::error_code error) {
  if (connect_ == nullptr) return;
  untried_ = std::move(hosts);
  std::ranges::reverse(untried_);
  on_failed(error ? error : errc::host_not_found);
}

void connector::on_connected(lease_ptr peer) {
  engine_.env.log([&] {
    return fmt::format("peer {} connected, at {}", peer->leased->number(), remote_.to_string());
  });
  connect_->connected = std::move(peer);
  engine_.complete(*std::exchange(connect_, nullptr));
}

void connector::on_failed(std::error_code why) noexcept {
  trying_ = nullptr;
  while (!untried_.empty()) {
    remote_.host = std::move(untried_.back());
    untried_.pop_back();
    why = memory::attempt([this] {
      if (!peers_.make_room_for_a_peer()) throw std::system_error{errc::budget_exhausted};
      trying_ = &peers_.adopt(networks_.dial(remote_), this);
    });
    if (!why) return;
    engine_.env.log([&] {
      return fmt::format("{} cannot be dialled: {}", remote_.to_string(), why.message());
    });
  }
  engine_.complete(*std::exchange(connect_, nullptr), why);
}

}  // namespace weft::detail
