#include "connection.hpp"

#include <utility>

#include <asio/error.hpp>
#include <fmt/format.h>

#include <weft/error.hpp>

#include "core.hpp"
#include "dialling.hpp"

namespace weft::detail {
namespace {

using phase = transport::session::phase;

// Only a peer that asks without ever listening can make this many control frames wait.
constexpr std::size_t largest_backlog_bytes = 64 << 20;
// What a connection whose session has ended counts for, beside its messages, while it has any.
constexpr std::size_t record_bytes = 4 << 10;
static_assert(sizeof(connection) + sizeof(inbound_lane) + sizeof(outbound_lane) <= record_bytes);

}  // namespace

connection::connection(core& engine, std::unique_ptr<transport::session> carrier,
                       dialling* dialled_by)
    : engine_{engine},
      session_{std::move(carrier)},
      funds_{engine.settings.peer_budget_bytes, &engine.funds},
      serial_number{engine.next_serial_number()},
      writer{*session_, *this},
      dialled_by_{dialled_by} {
  [[maybe_unused]] const bool opened = in.lane(0).window.open(base_window_bytes);
  assert(opened);
  engine_.funds.reserve(reserved_bytes_ = cost_bytes - base_window_bytes);
  session_->observe(*this);
  on_activity();  // It may have ended already.
}

connection::~connection() {
  assert(!has_session());
  reserve_only(0);
}

void connection::reserve_only(std::size_t bytes) noexcept {
  engine_.funds.release(std::exchange(reserved_bytes_, bytes) - bytes);
}

memory::registrar* connection::direct_access() const noexcept {
  return session_is(phase::open) ? session_->direct_access() : nullptr;
}

std::size_t connection::evict() noexcept {
  const std::size_t evicted = in.evict();
  if (in.unread_bytes() == 0) reserve_only(0);
  schedule();
  return evicted;
}

void connection::on_activity() {
  if (session_is(phase::ended) && !lost_) {
    writer.detach();
    lost_ = session_->error() ? session_->error() : asio::error::eof;
    // The last packets may yet show that the peer had closed.
    out.refuse_new(closing_received_ ? asio::error::eof : lost_);
  }
  schedule();
}

void connection::on_resumed(std::error_code broke_with) {
  engine_.shared.log([&] {
    return fmt::format("peer {} resumed after: {}", serial_number, broke_with.message());
  });
}

void connection::on_tick() {
  out.on_tick();
  in.on_tick();
  if (out.waits_in_vain(leased() && !engine_.abandoned())) drop(errc::never_received);
  if (!transfers_in.on_tick()) drop(errc::peer_lost);
  if (in.starves_a_sender()) schedule();  // Other peers may have freed some budget.
}

void connection::take_in() {
  if (!has_session()) return;
  if (dialled_by_ != nullptr && session_is(phase::open)) {
    std::exchange(dialled_by_, nullptr)->on_connected(lease());
  }
  if (dialled_by_ != nullptr) return;
  reader.read(unmatched::leave);
  // The sender gets its buffer back only by the answer, and the receive's handler may take long.
  if (transfers_in.consume_direct_end()) session_->answer_now();
  take_acknowledgement();
}

void connection::take_acknowledgement() {
  if (!transfers_out.awaits_acknowledgement() && !out.awaits_acknowledgement()) return;
  acknowledged_ = session_->acknowledged();
  transfers_out.on_acknowledged(acknowledged_);
  out.on_acknowledged(acknowledged_);
}

void connection::end_turn() {
  if (session_is(phase::open)) reader.end_turn();
  if (session_is(phase::open)) send();
  if (session_is(phase::ended)) wind_up();
  if (has_session()) return;
  if (in.unread_bytes() == 0) reserve_only(0);
  report_end();
}

void connection::send() {
  in.end_turn();
  if (transfers_out.send_burst(*session_)) engine_.note_traffic();
  const bool more = out.end_turn();
  if (closing_ || closing_received_) send_closing();
  writer.end_turn();
  if (!borrowed.all_issued()) borrowed.issue_waiting();
  if (writer.out_of_memory()) return drop(errc::out_of_memory);
  if (writer.backlog_bytes() > largest_backlog_bytes) return drop(errc::protocol_violation);

  if (out.awaits_acknowledgement() || fin_sent_) {
    session_->solicit_acknowledgement();
    take_acknowledgement();
  }
  if (fin_sent_ && fin_received_ && !writer.has_backlog()) session_->finish();
  session_->end_turn();
  if (more || transfers_out.can_go_on(*session_)) schedule();
}

// The peer stops serving requests when it hears `closing`, so those that wait their turn go first.
void connection::send_closing() {
  if (closing_ && borrowed.all_issued() && !std::exchange(closing_sent_, true)) {
    writer.control(closing_frame{});
  }
  const bool idle = out.idle() && transfers_out.idle() && lent.idle() && borrowed.idle();
  if (!idle || std::exchange(fin_sent_, true)) return;
  writer.control(fin_frame{});
  // The fin itself asks for the answer. A packet behind it could meet a closed socket, and
  // libfabric 2 would then drop the peer's last acknowledgement unread.
  writer.hurry();
}

void connection::close() {
  schedule();
  if (std::exchange(closing_, true)) return;
  out.refuse_new(errc::closed);
  in.void_offers(waiting_message::form::closed);
  lent.close();
}

void connection::on_closing() {
  closing_received_ = true;
  out.refuse_new(asio::error::eof);
  out.fail_unsent(asio::error::eof);
  transfers_out.fail_offered(asio::error::eof);
  borrowed.fail_waiting(asio::error::eof);
  lent.close();
}

verdict connection::on_fin() {
  if (!closing_sent_ && !closing_received_) return verdict::violation;
  fin_received_ = true;
  in.void_offers(waiting_message::form::lost);
  in.finish(asio::error::eof);
  return verdict::taken;
}

void connection::await_end(end_operation& waiting) {
  awaiting_end_.push_back(waiting);
  waiting.part_played == end_operation::role::close ? close() : schedule();
}

[[gnu::noinline]] void connection::drop(std::error_code why) noexcept {
  if (has_session()) session_->end(why);
}

void connection::abort() {
  dialled_by_ = nullptr;
  reader.give_up();
  drop(asio::error::operation_aborted);
  end_turn();
}

void connection::wind_up() {
  lent.close();
  borrowed.fail_waiting(lost_);
  in.void_offers(closing_ ? waiting_message::form::closed : waiting_message::form::lost);
  if (engine_.abandoned() && reader.waits_for_memory()) reader.give_up();  // Nobody can receive.
  if (!reader.read_to_the_end()) {
    // The peer was told that the rest has arrived, so it stays for when there is memory or a
    // receive. Nothing else waits long for that.
    if (!reader.has_waited_long()) return;
    fail_outgoing();
    return report_end();
  }
  if (fin_received_ && lost_ != errc::never_received) lost_ = asio::error::eof;
  in.finish(lost_);
  fail_outgoing();

  engine_.shared.log([this] {
    if (lost_ == asio::error::eof) return fmt::format("peer {} closed", serial_number);
    return fmt::format("peer {} {}: {}", serial_number,
                       dialled_by_ != nullptr ? "did not connect" : "ended", lost_.message());
  });
  traffic = counters();
  traffic.queued_bytes = 0;
  session_.reset();
  reserve_only(record_bytes);
  engine_.on_session_ended();
  if (dialled_by_ != nullptr) std::exchange(dialled_by_, nullptr)->on_failed(lost_);
}

void connection::fail_outgoing() {
  acknowledged_ = session_->acknowledged();
  transfers_out.on_acknowledged(acknowledged_);
  transfers_out.fail_all(unacknowledged());
  out.fail_unsent(lost_);
  out.refuse_all(closing_ ? errc::closed : lost_);
  borrowed.fail_unanswered(lost_);
}

// What was sent may have arrived even at a peer that has closed, and `eof` would deny that.
std::error_code connection::unacknowledged() const noexcept {
  return lost_ == asio::error::eof ? errc::peer_lost : lost_;
}

void connection::report_end() {
  out.fail_flushes(acknowledged_, unacknowledged());
  const std::error_code undelivered =
      acknowledged_ < out.packets() ? unacknowledged() : out.failure();
  for (operation& each : awaiting_end_) {
    const bool closes = static_cast<end_operation&>(each).part_played == end_operation::role::close;
    const std::error_code unclosed = fin_received_ ? std::error_code{} : lost_;
    engine_.complete(each, closes ? undelivered : unclosed);
  }
}

peer_counters connection::counters() const noexcept {
  peer_counters result = traffic;
  result.unread_bytes = in.unread_bytes();
  if (!has_session()) return result;
  const transport::session_counters below = session_->counters();
  result.packets_sent = below.packets_sent;
  result.packets_received = below.packets_received;
  result.retransmits = below.retransmits;
  result.duplicates = below.duplicates;
  result.resumes = below.resumes;
  result.queued_bytes = below.queued_bytes + out.copied_bytes();
  result.round_trip = below.round_trip;
  return result;
}

}  // namespace weft::detail
