#include "accepted_session.hpp"

#include <weft/error.hpp>

namespace weft::transport {
namespace {

// Counted in ticks, so that a stall of our own loop is not held against the dialler.
constexpr duration resume_wait = std::chrono::seconds{2};
constexpr unsigned ticks_per_wait = 16;

}  // namespace

accepted_session::accepted_session(path_table& paths, directory& resumable,
                                   const introduction& hello)
    : packet_session{paths}, resumable_{resumable}, hello_{hello} {
  resumable_.emplace(hello_.session, this);
}

accepted_session::~accepted_session() { end(errc::closed); }

bool accepted_session::resumed_by(const answerer& proven) const noexcept {
  const introduction& hello = proven.said().hello;
  return hello.identity == hello_.identity && hello.attempt > hello_.attempt &&
         proven.arrived_at()->secret == port_->secret;
}

void accepted_session::welcome(answerer& proven, const agreement& terms) {
  detach();  // First, so that nothing arrives between telling `expected()` and carrying on.
  wait_ticker_.cancel();
  hello_ = proven.said().hello;
  port_ = proven.arrived_at();

  std::unique_ptr<path_entry> opened = proven.take_path();
  welcome_header_ = opened->header(packet_kind::welcome, expected());
  welcome_signature_ = proven.said().sign(welcome_header_);
  opened->inject(welcome_header_, welcome_signature_);
  attach(std::move(opened), terms);
}

bool accepted_session::on_packet(memory::fragment& arrived, const packet& parsed) {
  if (parsed.header.kind == packet_kind::proof && !paths().traits.lossless) {
    current_path()->inject(welcome_header_, welcome_signature_);  // The first was lost.
  }
  return packet_session::on_packet(arrived, parsed);
}

void accepted_session::on_path_lost() {
  waited_ticks_ = 0;
  await_dialler();
}

void accepted_session::await_dialler() {
  if (waited_ticks_++ == ticks_per_wait) return end(errc::peer_lost);
  env().timers.expire_within(wait_ticker_, resume_wait / ticks_per_wait);
}

void accepted_session::on_end() noexcept {
  resumable_.erase(hello_.session);
  wait_ticker_.cancel();
  packet_session::on_end();
  port_.reset();
}

}  // namespace weft::transport
