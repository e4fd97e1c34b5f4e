#include <weft/error.hpp>
#include <weft/transport/session.hpp>

namespace weft::transport {

void session::end(std::error_code why) noexcept {
  if (phase_ == phase::ended) return;
  phase_ = phase::ended;
  error_ = why;
  ticker_.cancel();
  on_end();
  if (observer_ != nullptr) observer_->on_ended();
  notify();
}

void session::opened() {
  heard();
  phase_ = phase::open;
  await_tick();
  notify();
}

// Silence is counted in ticks, not read off the clock, so a stall of our own loop costs the peer
// one tick however long it lasts.
void session::tick() {
  if (++silent_ticks_ >= ticks_per_timeout) return end(errc::peer_lost);
  if (sending_.stalled(awaits_peer(), acknowledged())) return end(cause_of_stall());
  await_tick();
  if (silent_ticks_ > 1) probe();
  on_tick();
  if (phase_ == phase::open && observer_ != nullptr) observer_->on_tick();
}

std::error_code session::cause_of_stall() const noexcept { return errc::peer_lost; }

void session::await_tick() {
  environment_.timers.expire_at_multiple(ticker_,
                                         environment_.settings.peer_timeout / ticks_per_timeout);
}

}  // namespace weft::transport
