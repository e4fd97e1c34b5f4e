#include "access_client.hpp"

#include <algorithm>
#include <array>

#include <weft/error.hpp>

#include "access_server.hpp"

namespace weft::detail {
namespace {

// A read's bytes come from the peer, under an id that must differ from any that the peer picks.
constexpr std::uint64_t chosen_by_receiver = std::uint64_t{1} << 63U;
// An access's extents all wait as control frames, so long lists are issued one after another.
constexpr std::size_t most_backlog_bytes = 1 << 20;
// As many as a control frame has room for.
constexpr std::size_t extents_per_frame = 15;

std::optional<std::error_code> error_for(outcome_frame::result how) noexcept {
  const std::array<std::error_code, 8> errors{
      std::error_code{}, end_of_file(),      errc::stale_handle,  errc::revoked,
      errc::wrong_peer,  errc::wrong_access, errc::out_of_bounds, errc::too_many_extents};
  const auto index = static_cast<std::size_t>(how);
  return index < errors.size() ? std::optional{errors.at(index)} : std::nullopt;
}

std::error_code mistake_in(const access_operation& checked) noexcept {
  const auto remote = checked.remote.list();
  if (remote.size() > extents::most) return errc::too_many_extents;
  std::uint64_t left = checked.bytes.size;
  for (const extent& each : remote) {
    if (each.size > left) return errc::size_mismatch;
    left -= each.size;
  }
  return left > 0 ? errc::size_mismatch : std::error_code{};
}

}  // namespace

void access_client::start(access_operation& started) {
  const std::error_code mistake = mistake_in(started);
  if (mistake) return engine_.complete(started, mistake);
  if (messages_.refusal()) return engine_.complete(started, messages_.refusal());
  if (started.notifies) messages_.prepare(started.target.channel);
  waiting_.push_back(started);
  issue_waiting();
}

void access_client::issue_waiting() {
  while (!waiting_.empty() && unanswered_.size() < most_accesses_under_way &&
         writer_.backlog_bytes() < most_backlog_bytes && !writer_.detached()) {
    issue(static_cast<access_operation&>(*waiting_.pop_front()));
  }
}

void access_client::issue(access_operation& next) {
  const bool reads = next.direction == access::read;
  const std::uint64_t id = outgoing_.next_id() | (reads ? chosen_by_receiver : 0);
  memory::block_cache& blocks = engine_.blocks;
  const std::error_code error =
      memory::attempt([&] { next.issued = &blocks.make<issued_access>(*this, next, id); });
  if (error) return engine_.complete(next, error);

  for (auto rest = next.remote.list(); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), extents_per_frame));
    std::byte* at = writer_.control(extents_frame{static_cast<std::uint8_t>(batch.size())},
                                    batch.size() * serial::size_of<wire_extent>);
    for (const extent& each : batch) at = serial::encode(at, wire_extent{each.offset, each.size});
    rest = rest.subspan(batch.size());
  }
  writer_.control(
      request_frame{id, next.direction, next.granted.engine_life(), next.granted.grant_id()});

  issued_access& issued = *next.issued;
  unanswered_.push_back(issued);
  ++issued_;
  if (next.bytes.size == 0) {
    issued.buffer_free_ = true;
  } else if (reads) {
    incoming_.accept(issued.reading_.emplace(issued, id, blocks), cursor{next.bytes});
  } else {
    outgoing_.offer(issued.writing_.emplace(issued, id, next.bytes, blocks));
  }
  writer_.end_message();
}

// A write can be taken back until the peer has accepted it. A read's buffer is open from the start.
bool access_client::withdraw(access_operation& cancelled) {
  issued_access* issued = cancelled.issued;
  if (issued == nullptr) return true;
  if (issued->notice_) {
    issued->give_up_notice();
    return false;
  }
  if (!issued->writing_ || issued->writing_->accepted() || issued->buffer_free_) return false;
  outgoing_.withdraw(*issued->writing_);
  writer_.control(withdraw_frame{issued->id});
  unanswered_.erase(*issued);
  --issued_;
  engine_.blocks.destroy(*issued);
  issue_waiting();
  return true;
}

verdict access_client::on_outcome(const outcome_frame& frame) {
  const auto error = error_for(frame.how);
  issued_access* issued = unanswered_.find(frame.id);
  if (!error) return verdict::violation;
  if (issued == nullptr) return verdict::taken;  // It crossed a withdrawal.

  // Only a write may still hold its buffer after success, and only until it is acknowledged.
  const bool unmoved = issued->reading_ || (issued->writing_ && !issued->writing_->accepted());
  if (unmoved && !issued->buffer_free_) {
    if (!*error) return verdict::violation;
    issued->reading_ ? incoming_.end(*issued->reading_, *error)
                     : outgoing_.on_decline(frame.id, *error);
  }
  issued->on_outcome(*error);
  issue_waiting();
  return verdict::taken;
}

void access_client::fail_waiting(std::error_code error) {
  for (operation& each : waiting_) engine_.complete(each, error);
}

void access_client::fail_unanswered(std::error_code error) {
  fail_waiting(error);
  while (issued_access* first = unanswered_.oldest_first().front()) first->on_outcome(error);
}

void issued_access::on_buffer_free(std::error_code error) {
  buffer_free_ = true;
  if (!error_) error_ = error;
  go_on();
}

void issued_access::on_outcome(std::error_code error) {
  client_.unanswered_.erase(*this);
  answered_ = true;
  if (!error_) error_ = error;
  go_on();
}

void issued_access::go_on() {
  if (!answered_ || !buffer_free_) return;
  if (error_ || !subject_.notifies) return finish(error_);
  client_.messages_.start_owed(notice_.emplace(*this, subject_.notifies->tag));
  if (subject_.cancelled) give_up_notice();
}

// It may wait for credit for ever, so it can be cancelled although the bytes have been written.
void issued_access::give_up_notice() {
  if (!notice_->done && client_.messages_.withdraw(*notice_)) finish(errc::not_notified);
}

void issued_access::finish(std::error_code error) {
  runtime& engine = client_.engine_;
  --client_.issued_;
  client_.writer_.schedule();  // A close may have been waiting for this.
  engine.complete(subject_, error);
  engine.blocks.destroy(*this);
}

}  // namespace weft::detail
