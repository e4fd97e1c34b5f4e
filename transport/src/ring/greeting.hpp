// How a ring session opens. The kernel vouches for the user at each end, and the proofs are those
// of a packet handshake, so that a secret means the same on every transport:
//
//   dialler                          listener
//      | <----------------- challenge -- |
//      | -- proof, with the segment ---> |
//      | <-------- welcome or refusal -- |
#pragma once

#include <memory>
#include <string>

#include <weft/transport/network.hpp>

#include "handshake/handshake.hpp"
#include "ring_session.hpp"

namespace weft::transport::ring {

class dialled_ring_session final : public ring_session {
 public:
  /// Throws `std::system_error` if nothing listens.
  dialled_ring_session(ring_group& group, const address& remote);
  ~dialled_ring_session() override { end(errc::closed); }

 private:
  void on_readable() override;
  void on_end() noexcept override;

  void connect();
  void tick();
  void read_greeting();
  void on_challenge(std::span<const std::byte> body);

  std::string name_;
  transcript said_;
  std::optional<segment> offered_;
  unsigned ticks_ = 0;
  timer ticker_ = timer::calling<&dialled_ring_session::tick>(this);
};

void note_failure(const environment& env, const address& local, std::error_code why) noexcept;

/// The listening side, until it has made a session or given up.
class greeter final : socket_watch::owner {
 public:
  /// `done` destroys the greeter, which `local` must outlive.
  greeter(ring_group& group, local_socket caller, const address& local, session_acceptor& acceptor,
          std::function<void(greeter&)> done);

 private:
  void on_readable() override;
  void tick();
  void answer(const local_socket::received& proof);
  std::optional<refusal_reason> admit(std::span<const std::byte> message, const descriptor& file);

  ring_group& group_;
  const address& local_;
  session_acceptor& acceptor_;
  std::function<void(greeter&)> done_;
  std::unique_ptr<socket_watch::entry> socket_;
  transcript said_;
  unsigned ticks_ = 0;
  timer ticker_ = timer::calling<&greeter::tick>(this);
};

}  // namespace weft::transport::ring
