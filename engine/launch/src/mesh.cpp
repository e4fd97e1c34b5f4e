#include "mesh.hpp"

#include <utility>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/error.hpp>
#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/memory/attempt.hpp>

#include "join_error.hpp"

namespace weft::detail {
namespace {

// Away from the application's any-peer receives, which may be pending already.
constexpr std::size_t introduction_channel = 65535;

// Each rank starts with the one below it, so this also bounds the handshakes that a listener has.
constexpr std::size_t most_dials_at_once = 16;

std::error_code loss_of(std::size_t rank, std::error_code why) {
  return join_error(join_errc::rank_failed,
                    fmt::format("rank {} failed to join: {}", rank, why.message()));
}

}  // namespace

template <class Handler>
auto mesh::unless_stopped(Handler handler) {
  return asio::bind_cancellation_slot(
      cancellers_.emplace_back().slot(),
      [self = shared_from_this(), handler = std::move(handler)](auto... results) {
        if (self->told_ == nullptr) return;
        const std::error_code error = memory::attempt([&] { handler(std::move(results)...); });
        if (error && self->told_ != nullptr) self->told_->on_rank_lost(error);
      });
}

std::string mesh::listen(const std::string& address, const std::string& secret) {
  const listener& port = ports_.emplace_back(engine_.listen(address, secret));
  if (!peers_.empty()) accept_on(port);
  return port.address();
}

void mesh::place(std::size_t own_rank, std::size_t size) {
  peer self = engine_.connect_to_self();
  own_rank_ = own_rank;
  peers_.resize(size);
  transports_.resize(size);
  peers_[own_rank] = std::move(self);
  transports_[own_rank] = "self";
  ++connected_;
  for (const listener& port : ports_) accept_on(port);
}

void mesh::accept_on(const listener& port) {
  port.async_accept(unless_stopped([this, &port](std::error_code error, const peer& accepted) {
    if (error) return;  // The engine is going.
    identify(accepted, port.address());
    accept_on(port);
  }));
}

void mesh::identify(const peer& accepted, const std::string& address) {
  const auto on_introduced = [this, accepted, address](std::error_code error, const receipt& said) {
    if (error == asio::error::eof) return;  // It has given up, and tells why through the launcher.
    if (!error && (said.tag <= own_rank_ || said.tag >= peers_.size() || peers_[said.tag])) {
      error = errc::protocol_violation;
    }
    if (error) {
      return told_->on_rank_lost(
          join_error(join_errc::rank_failed, "a rank failed as it connected: " + error.message()));
    }
    add(said.tag, accepted, address);
    told_->on_higher_rank_connected();
  };
  accepted.channel(introduction_channel)
      .async_receive(any_tag, asio::mutable_buffer{}, unless_stopped(on_introduced));
}

void mesh::dial(std::vector<destination> lower_ranks) {
  undialled_ = std::move(lower_ranks);
  dial_more();
}

void mesh::dial_more() {
  for (; dialling_ < most_dials_at_once && !undialled_.empty(); undialled_.pop_back()) {
    const destination& next = undialled_.back();
    ++dialling_;
    const auto on_connected = [this, next](std::error_code error, const peer& connected) {
      error ? on_dial_ended(next, error) : introduce(next, connected);
    };
    engine_.async_connect(next.address, next.secret, unless_stopped(on_connected));
  }
  if (dialling_ == 0) told_->on_dialled(std::exchange(failed_, {}));
}

void mesh::introduce(const destination& dialled, const peer& connected) {
  add(dialled.rank, connected, dialled.address);
  const auto on_sent = [this, dialled](std::error_code error) { on_dial_ended(dialled, error); };
  connected.channel(introduction_channel)
      .async_send(own_rank_, asio::const_buffer{}, unless_stopped(on_sent));
}

void mesh::on_dial_ended(destination dialled, std::error_code error) {
  if (error == errc::peer_lost) return told_->on_rank_lost(loss_of(dialled.rank, error));
  dialled.error = error;
  if (error) failed_.push_back(std::move(dialled));
  --dialling_;
  dial_more();
}

void mesh::add(std::size_t rank, const peer& connected, const std::string& address) {
  peers_[rank] = connected;
  transports_[rank] = address.substr(0, address.find("://"));
  ++connected_;
  // A close is no failure: a quick rank may have joined, done its work and left.
  connected.async_wait_closed(unless_stopped([this, rank](std::error_code error) {
    if (error) told_->on_rank_lost(loss_of(rank, error));
  }));
}

void mesh::stop() {
  told_ = nullptr;
  for (asio::cancellation_signal& each : cancellers_) each.emit(asio::cancellation_type::terminal);
  cancellers_.clear();
  ports_.clear();
  peers_.clear();
}

}  // namespace weft::detail
