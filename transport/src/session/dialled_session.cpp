#include "dialled_session.hpp"

#include <algorithm>
#include <utility>

#include <weft/error.hpp>

namespace weft::transport {
namespace {

constexpr duration first_retry = std::chrono::microseconds{500};
// A reset may reach only the other side, which then waits 2 s to be dialled again. This side learns
// of it by sending, so after at most two of these in silence it says something, or if it is
// dialling, dials afresh.
constexpr duration silence_check = std::chrono::milliseconds{700};
constexpr unsigned most_redial_doublings = 8;

// Whether someone answered, and is not the peer or will not have the session back.
bool is_final(std::error_code why) { return why.category() == error_category(); }

}  // namespace

dialled_session::dialled_session(path_table& paths, address remote)
    : packet_session{paths},
      remote_{std::move(remote)},
      request_{.session = paths.env.random.next(), .attempt = 0, .expected = 0, .identity = {}} {
  dial();
  await_welcome();
}

dialled_session::~dialled_session() { end(errc::closed); }

void dialled_session::dial() {
  request_.expected = expected();
  dialler_.emplace(paths(), remote_, request_, static_cast<dialler::owner&>(*this));
}

void dialled_session::await_welcome() {
  if (opening_ticks_++ == ticks_per_timeout) return end(errc::connect_timed_out);
  env().timers.expire_within(opening_ticker_, env().settings.peer_timeout / ticks_per_timeout);
}

void dialled_session::on_welcomed(std::unique_ptr<path_entry> opened, const agreement& terms) {
  dialler_.reset();
  opening_ticker_.cancel();
  request_.identity = terms.identity;
  failures_ = 0;
  attach(std::move(opened), terms);
  if (current_phase() != phase::open || !paths().traits.lossless) return;
  env().timers.expire_at_multiple(silence_timer_, silence_check);
}

void dialled_session::check_silence() {
  const std::uint64_t progress = counters().packets_sent + request_.attempt;
  if (std::exchange(progress_at_check_, progress) == progress)
    dialler_ ? redial() : say_something();
  if (current_phase() != phase::open) return;
  env().timers.expire_at_multiple(silence_timer_, silence_check);
}

void dialled_session::on_dial_failed(std::error_code why) {
  dialler_.reset();
  if (current_phase() == phase::opening) return end(why);
  if (is_final(why)) return end(errc::peer_lost);
  // The tries end with the peer timeout, which runs on while there is no path.
  const duration wait = first_retry * (1 << std::min(failures_++, most_redial_doublings));
  env().timers.expire_within(redial_timer_, wait);
}

void dialled_session::on_path_lost() { env().timers.expire_within(redial_timer_, {}); }

void dialled_session::redial() {
  ++request_.attempt;
  if (const std::error_code error = memory::attempt([this] { dial(); })) on_dial_failed(error);
}

void dialled_session::on_end() noexcept {
  dialler_.reset();
  opening_ticker_.cancel();
  redial_timer_.cancel();
  silence_timer_.cancel();
  packet_session::on_end();
}

}  // namespace weft::transport
