#include "greeting.hpp"

#include <array>

#include <fmt/format.h>

namespace weft::transport::ring {
namespace {

using greeting_space = std::array<std::byte, 128>;

signature signed_as(packet_kind kind, const transcript& said) { return said.sign({.kind = kind}); }

bool is_signed_as(packet_kind kind, std::span<const std::byte> proof, const transcript& said) {
  return said.verify({{.kind = kind}, proof, {}});
}

void say(const socket_watch::entry& on, std::span<const std::byte> message,
         const descriptor& attached = {}) {
  if (const std::error_code error = on->send(message, attached)) throw std::system_error{error};
}

}  // namespace

void note_failure(const environment& env, const address& local, std::error_code why) noexcept {
  env.log(
      [&] { return fmt::format("{} cannot take a peer: {}", local.to_string(), why.message()); });
}

dialled_ring_session::dialled_ring_session(ring_group& group, const address& remote)
    : ring_session{group}, name_{remote.host}, said_{env().settings, remote.secret} {
  env().random.fill(said_.hello.fresh);
  connect();
  env().timers.expire_within(ticker_, env().settings.peer_timeout / ticks_per_timeout);
}

void dialled_ring_session::connect() {
  auto connected = local_socket::connect(name_);
  if (!connected) return;
  if (!connected->other_end_is_same_user()) throw std::system_error{errc::other_user};
  socket_ = std::make_unique<socket_watch::entry>(group_.sockets, std::move(*connected),
                                                  static_cast<socket_watch::owner&>(*this));
}

void dialled_ring_session::tick() {
  if (++ticks_ == ticks_per_timeout) return end(errc::connect_timed_out);
  env().timers.expire_within(ticker_, env().settings.peer_timeout / ticks_per_timeout);
  if (socket_) return;
  if (const std::error_code error = memory::attempt([this] { connect(); })) end(error);
}

void dialled_ring_session::on_readable() {
  if (current_phase() == phase::open) return ring_session::on_readable();
  if (const std::error_code error = memory::attempt([this] { read_greeting(); })) end(error);
}

void dialled_ring_session::read_greeting() {
  greeting_space space{};
  const auto heard_now = (*socket_)->receive(space);
  if (!heard_now) return;

  auto body = heard_now->message;
  const auto kind = serial::take<packet_kind>(body);
  if (!kind) return end(errc::connection_refused);
  if (kind == packet_kind::challenge && !offered_) return on_challenge(body);
  if (kind == packet_kind::refusal) {
    return end(error_for(serial::take<refusal_reason>(body).value_or(refusal_reason{})));
  }
  if (kind != packet_kind::welcome || !offered_) return end(errc::protocol_violation);
  if (!is_signed_as(*kind, body, said_)) return end(errc::authentication_failed);
  ticker_.cancel();
  open(std::move(*offered_));
}

void dialled_ring_session::on_challenge(std::span<const std::byte> body) {
  if (serial::take<std::uint16_t>(body) != current_wire_version) return end(errc::version_mismatch);
  const auto fresh = serial::take<nonce>(body);
  if (!fresh) return end(errc::protocol_violation);
  said_.challenge.fresh = *fresh;

  const descriptor file = segment::create();
  offered_.emplace(file, side::dialler);
  say(*socket_,
      serial::encoded(packet_kind::proof, said_.hello.fresh, signed_as(packet_kind::proof, said_)),
      file);
}

void dialled_ring_session::on_end() noexcept {
  ticker_.cancel();
  ring_session::on_end();
}

greeter::greeter(ring_group& group, local_socket caller, const address& local,
                 session_acceptor& acceptor, std::function<void(greeter&)> done)
    : group_{group},
      local_{local},
      acceptor_{acceptor},
      done_{std::move(done)},
      socket_{std::make_unique<socket_watch::entry>(group.sockets, std::move(caller),
                                                    static_cast<socket_watch::owner&>(*this))},
      said_{group.env.settings, local.secret} {
  group_.env.random.fill(said_.challenge.fresh);
  say(*socket_,
      serial::encoded(packet_kind::challenge, current_wire_version, said_.challenge.fresh));
  group_.env.timers.expire_within(ticker_, handshake_tick(group_.env.settings));
}

void greeter::tick() {
  if (++ticks_ == ticks_per_handshake) return std::function{done_}(*this);
  group_.env.timers.expire_within(ticker_, handshake_tick(group_.env.settings));
}

void greeter::on_readable() {
  greeting_space space{};
  const auto heard_now = (*socket_)->receive(space);
  if (!heard_now) return;
  if (const std::error_code error = memory::attempt([&] { answer(*heard_now); })) {
    note_failure(group_.env, local_, error);
  }
  std::function{done_}(*this);
}

void greeter::answer(const local_socket::received& proof) {
  const auto reason = admit(proof.message, proof.attached);
  if (!reason) return;
  if (!proof.message.empty()) note_refusal(group_.env, *reason);
  say(*socket_, serial::encoded(packet_kind::refusal, *reason));
}

std::optional<refusal_reason> greeter::admit(std::span<const std::byte> message,
                                             const descriptor& file) {
  const auto kind = serial::take<packet_kind>(message);
  const auto fresh = serial::take<nonce>(message);
  if (kind != packet_kind::proof || !fresh) return refusal_reason::malformed;
  said_.hello.fresh = *fresh;
  if (!is_signed_as(*kind, message, said_)) return refusal_reason::secret;
  if (!acceptor_.has_room()) return refusal_reason::no_room;
  // The kernel drops a descriptor that this process has no room for.
  if (!file) return refusal_reason::no_shared_memory;

  std::optional<segment> mapped;
  if (const std::error_code error =
          memory::attempt([&] { mapped.emplace(file, side::listener); })) {
    return error == errc::protocol_violation ? refusal_reason::malformed
                                             : refusal_reason::no_shared_memory;
  }
  say(*socket_, serial::encoded(packet_kind::welcome, signed_as(packet_kind::welcome, said_)));
  acceptor_.accept(std::make_unique<ring_session>(group_, std::move(socket_), std::move(*mapped)));
  return std::nullopt;
}

}  // namespace weft::transport::ring
