#include "connection.hpp"

#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

namespace weft::detail {
namespace {

using phase = transport::session::phase;

// Only a peer that asks without ever listening can make this many control frames wait.
constexpr std::size_t largest_backlog_bytes = 64 << 20;
// What a connection whose session has ended counts for, beside its messages, while it has any.
constexpr std::size_t record_bytes = 4 << 10;
static_assert(sizeof(connection) + sizeof(inbound_lane) + sizeof(outbound_lane) <= record_bytes);

}  // namespace

connection::connection(commons& all, std::unique_ptr<transport::session> carrier,
                       dial_observer* dialled_by)
    : session_observer{all.engine.due},
      all_{all},
      engine_{all.engine},
      session_{std::move(carrier)},
      dialled_by_{dialled_by} {
  [[maybe_unused]] const bool opened = receiver_.lane(0).window.open(base_window_bytes);
  assert(opened);
  all_.funds.reserve(reserved_bytes_ = cost_bytes - base_window_bytes);
  ++all_.sessions;
  session_->observe(*this);
  if (session_is(phase::ended)) on_ended();
  schedule();
}

connection::~connection() {
  assert(!has_session());
  reserve_only(0);
}

void connection::reserve_only(std::size_t bytes) noexcept {
  all_.funds.release(std::exchange(reserved_bytes_, bytes) - bytes);
}

std::size_t connection::evict() noexcept {
  const std::size_t evicted = receiver_.evict();
  if (receiver_.unread_bytes() == 0) reserve_only(0);
  schedule();
  return evicted;
}

void connection::on_ended() noexcept {
  writer_.detach();
  lost_ = session_->error() ? session_->error() : end_of_file();
  // The last packets may yet show that the peer had closed.
  sender_.refuse_new(closing_.closed_there() ? end_of_file() : lost_);
}

void connection::on_resumed(std::error_code broke_with) {
  engine_.env.log(
      [&] { return fmt::format("peer {} resumed after: {}", number_, broke_with.message()); });
}

void connection::on_tick() {
  writer_.flush();  // A ring gives its memory back only while no packet is open.
  sender_.on_tick();
  receiver_.on_tick();
  if (sender_.waits_in_vain(leased() && !engine_.abandoned)) drop(errc::never_received);
  if (receiving_.stalled(receiver_.assembling() || !incoming_.idle(),
                         receiver_.pieces_assembled() + incoming_.progress())) {
    drop(errc::peer_lost);
  }
}

void connection::take_in() {
  if (!has_session()) return;
  if (dialled_by_ != nullptr && session_is(phase::open)) {
    std::exchange(dialled_by_, nullptr)->on_connected(hold());
  }
  if (dialled_by_ != nullptr) return;
  incoming_.take_body(*session_);
  reader_.read(unmatched::leave);
  // The sender gets its buffer back only by the answer, and the receive's handler may take long.
  if (incoming_.consume_direct_end()) session_->answer_now();
  take_acknowledgement();
}

void connection::take_acknowledgement() {
  if (!outgoing_.awaits_acknowledgement() && !sender_.awaits_acknowledgement()) return;
  acknowledged_ = session_->acknowledged();
  outgoing_.on_acknowledged(acknowledged_);
  sender_.on_acknowledged(acknowledged_);
}

void connection::end_turn() {
  if (session_is(phase::open)) reader_.end_turn();
  if (session_is(phase::open)) send();
  if (session_is(phase::ended)) wind_up();
  if (has_session()) return;
  if (receiver_.unread_bytes() == 0) reserve_only(0);
  report_end();
}

void connection::send() {
  receiver_.end_turn();
  if (outgoing_.send_burst(*session_)) engine_.traffic = true;
  const bool more = sender_.end_turn();
  if (closing_.begun()) send_closing();
  writer_.end_turn();
  if (!client_.all_issued()) client_.issue_waiting();
  if (writer_.out_of_memory()) return drop(errc::out_of_memory);
  if (writer_.backlog_bytes() > largest_backlog_bytes) return drop(errc::protocol_violation);

  if (sender_.awaits_acknowledgement() || closing_.fin_sent()) {
    session_->solicit_acknowledgement();
    take_acknowledgement();
  }
  if (closing_.agreed() && !writer_.has_backlog()) session_->finish();
  session_->end_turn();
  if (more || outgoing_.can_go_on(*session_)) schedule();
}

void connection::send_closing() {
  const bool idle = sender_.idle() && outgoing_.idle() && server_.idle() && client_.idle();
  const auto left = !client_.all_issued() ? closing::load::requests
                    : idle                ? closing::load::nothing
                                          : closing::load::messages;
  closing::frame next = closing_.poll(left);
  if (next == closing::frame::closing) {
    writer_.control(closing_frame{});
    next = closing_.poll(left);
  }
  if (next != closing::frame::fin) return;
  writer_.control(fin_frame{});
  // The fin itself asks for the answer. A packet behind it could meet a closed socket, and
  // libfabric 2 would then drop the peer's last acknowledgement unread.
  writer_.hurry();
}

void connection::close() {
  schedule();
  if (!closing_.close()) return;
  sender_.refuse_new(errc::closed);
  receiver_.void_offers(waiting_message::form::closed);
  server_.close();
}

void connection::await_end(end_operation& waiting) {
  awaiting_end_.push_back(waiting);
  waiting.part_played == end_operation::role::close ? close() : schedule();
}

void connection::disconnect() {
  drop(errc::peer_lost);
  end_turn();
  if (has_session()) abort();  // It could not be read to its end.
}

void connection::abort() {
  dialled_by_ = nullptr;
  reader_.give_up();
  drop(aborted());
  end_turn();
}

void connection::wind_up() {
  server_.close();
  client_.fail_waiting(lost_);
  receiver_.void_offers(closing_.closed_here() ? waiting_message::form::closed
                                               : waiting_message::form::lost);
  if (engine_.abandoned && reader_.waits_for_memory()) reader_.give_up();  // Nobody can receive.
  incoming_.take_body(*session_);
  if (!reader_.read_to_the_end()) {
    // The peer was told that the rest has arrived, so it stays for when there is memory or a
    // receive. Nothing else waits long for that.
    if (!reader_.has_waited_long()) return;
    fail_outgoing();
    return report_end();
  }
  if (closing_.fin_received() && lost_ != errc::never_received) lost_ = end_of_file();
  receiver_.finish(lost_);
  fail_outgoing();

  engine_.env.log([this] {
    if (lost_ == end_of_file()) return fmt::format("peer {} closed", number_);
    return fmt::format("peer {} {}: {}", number_,
                       dialled_by_ != nullptr ? "did not connect" : "ended", lost_.message());
  });
  final_ = session_->counters();
  final_.queued_bytes = 0;
  session_.reset();
  reserve_only(record_bytes);
  --all_.sessions;
  if (dialled_by_ != nullptr) std::exchange(dialled_by_, nullptr)->on_failed(lost_);
}

void connection::fail_outgoing() {
  acknowledged_ = session_->acknowledged();
  outgoing_.on_acknowledged(acknowledged_);
  outgoing_.fail_all(unacknowledged());
  sender_.fail_unsent(lost_);
  sender_.refuse_all(closing_.closed_here() ? errc::closed : lost_);
  client_.fail_unanswered(lost_);
}

// What was sent may have arrived even at a peer that has closed, and `eof` would deny that.
std::error_code connection::unacknowledged() const noexcept {
  return lost_ == end_of_file() ? errc::peer_lost : lost_;
}

void connection::report_end() {
  sender_.fail_flushes(acknowledged_, unacknowledged());
  const std::error_code undelivered =
      acknowledged_ < sender_.packets() ? unacknowledged() : sender_.failure();
  for (operation& each : awaiting_end_) {
    const bool closes = static_cast<end_operation&>(each).part_played == end_operation::role::close;
    const std::error_code unclosed = closing_.fin_received() ? std::error_code{} : lost_;
    engine_.complete(each, closes ? undelivered : unclosed);
  }
}

peer_counters connection::counters() const noexcept {
  const transport::session_counters below = has_session() ? session_->counters() : final_;
  peer_counters result;
  result.messages_sent = sender_.messages_sent();
  result.bytes_sent = sender_.bytes_sent();
  result.stalled_for_credit = sender_.stalled_for_credit();
  result.messages_received = receiver_.messages_received();
  result.bytes_received = receiver_.bytes_received();
  result.unread_bytes = receiver_.unread_bytes();
  result.packets_sent = below.packets_sent;
  result.packets_received = below.packets_received;
  result.retransmits = below.retransmits;
  result.duplicates = below.duplicates;
  result.resumes = below.resumes;
  result.queued_bytes = below.queued_bytes + sender_.copied_bytes();
  result.round_trip = below.round_trip;
  return result;
}

}  // namespace weft::detail
