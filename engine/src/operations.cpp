// Which room each operation of the public headers goes to.
#include <stdexcept>

#include <weft/arrival.hpp>
#include <weft/error.hpp>

#include "core.hpp"
#include "peers/connector.hpp"

namespace weft {
namespace detail {
namespace {

// That `try_receive` reads past to reach its message.
constexpr int most_frames_per_try = 512;

message_reader* reader_of(const handle& target) noexcept {
  return target.held->leased != nullptr ? &target.held->leased->reader() : nullptr;
}

[[gnu::noinline]] bool search(const handle& target, match wanted, const buffer_list& space,
                              found_message& got, std::error_code& error) {
  matcher& matching = core::of(target).matching;
  message_reader* const bound = reader_of(target);
  if (!matching.seems_at_hand(bound, target.channel, wanted)) {
    if (bound != nullptr) error = bound->receiver.ending();
    return false;
  }
  unqueued<buffer_receive> receive{target, wanted};
  receive.bytes = space;
  if (!matching.attempt(receive, bound, most_frames_per_try)) {
    if (bound != nullptr && matcher::oldest_stored(receive, wanted) == nullptr)
      error = bound->receiver.ending();
    return false;
  }
  error = receive.error;
  got = {receive.arrived_tag, std::move(receive.source), receive.size};
  return true;
}

}  // namespace

bool claim::at_hand() const noexcept { return claimed_->at_hand(); }

void claim::give_up(bool discard) noexcept {
  core::of(source_).post(*std::exchange(claimed_, nullptr),
                         discard ? mail::kind::discard : mail::kind::put_back);
}

[[gnu::flatten]] void send_operation::begin() { target.held->leased->sender().start(*this); }

bool send_operation::withdraw() { return target.held->leased->sender().withdraw(*this); }

[[gnu::flatten]] bool try_send(const handle& target, std::uint64_t tag, const buffer_list& bytes,
                               std::error_code& error) {
  if (core::of(target).inherited()) {
    error = errc::other_process;
    return false;
  }
  core::of(target).enter();
  message_sender& out = target.held->leased->sender();
  error = out.refusal();
  return out.try_send(target.channel, tag, bytes);
}

bool may_go_on(const handle& target) noexcept { return core::of(target).lets_handler_go_on(); }

[[gnu::flatten]] bool send_if_may_go_on(const handle& target, std::uint64_t tag,
                                        const buffer_list& bytes) {
  return may_go_on(target) && target.held->leased->sender().send_now(target.channel, tag, bytes);
}

std::size_t send_run_if_may_go_on(const handle& target, std::span<const outgoing> messages) {
  return may_go_on(target) ? target.held->leased->sender().send_run_now(target.channel, messages)
                           : 0;
}

[[gnu::flatten]] void receive_operation::begin() {
  core::of(target).matching.start(*this, reader_of(target));
}

bool receive_operation::withdraw() {
  return !of_claim && core::of(target).matching.withdraw(*this);
}

// A probe needs its message stored in any case.
[[gnu::flatten]] bool receive_operation::attempt() {
  return core::of(target).matching.attempt(*this, reader_of(target), kind == mode::probe ? 1 : 0);
}

[[gnu::noinline]] void receive_operation::own(std::size_t count) {
  void* block = target.engine().blocks.take(count);
  owned = {{block, {&target.engine(), count}}, {static_cast<std::byte*>(block), count}};
  bytes = list_of(owned.bytes);
}

[[gnu::flatten]] bool seems_at_hand(const handle& target, std::uint64_t tag, std::uint64_t mask) {
  core& engine = core::of(target);
  return !engine.has_ready() && !engine.inherited() &&
         engine.matching.seems_at_hand(reader_of(target), target.channel, {tag, mask});
}

[[gnu::flatten]] bool receive_in_place(const handle& target, std::uint64_t tag, std::uint64_t mask,
                                       const buffer_list& space, found_message& got) {
  return may_go_on(target) && core::of(target).matching.copy_in_place(
                                  reader_of(target), target.channel, {tag, mask}, space, got);
}

[[gnu::flatten]] bool try_receive(const handle& target, std::uint64_t tag, std::uint64_t mask,
                                  const buffer_list& space, found_message& got,
                                  std::error_code& error) try {
  core& engine = core::of(target);
  if (engine.inherited()) {
    error = errc::other_process;
    return false;
  }
  engine.enter();
  error = engine.abandoned ? aborted() : engine.success;
  if (error ||
      !(engine.matching.copy_in_place(reader_of(target), target.channel, {tag, mask}, space, got) ||
        search(target, {tag, mask}, space, got, error))) {
    return false;
  }
  // A loop of these may not end the turn for a long time, and its sender must not wait for credit.
  frame_writer& writer = (got.source ? got.source : target.held)->leased->writer();
  if (writer.has_backlog()) writer.flush();
  return true;
} catch (const std::bad_alloc&) {
  return false;  // Nothing was taken.
}

std::tuple<peer> operation_for_peer::take_results() noexcept {
  return peer{handle{std::move(connected)}};
}

void connect_operation::begin() {
  core& engine = core::of(target);
  attempt = std::make_shared<connector>(engine, engine.peers, engine.networks, *this);
  attempt->begin();
}

bool connect_operation::withdraw() {
  attempt->abandon();
  return true;
}

void accept_operation::begin() {
  const auto open = from_.lock();
  open ? open->start(*this) : core::of(target).complete(*this, errc::closed);
}

void end_operation::begin() { target.held->leased->await_end(*this); }

}  // namespace detail

detail::handle receiver::handle_of_channel(std::size_t number) const {
  if (number > UINT16_MAX) throw std::out_of_range{"weft: channels are numbered from 0 to 65535"};
  return {handle_.checked().held, static_cast<std::uint16_t>(number)};
}

const options& receiver::engine_options() const {
  return detail::core::of(handle_.checked()).settings;
}

void peer::abort(std::error_code why) const {
  if (!why) throw std::invalid_argument{"weft: a peer is aborted with an error"};
  if (detail::core::of(handle().checked()).inherited()) return;
  const detail::entered_core engine{handle()};
  handle().held->leased->drop(why);
}

bool peer::reserve_channel() const {
  const detail::entered_core engine{handle()};
  return handle().held->leased->reader().receiver.open(handle().channel);
}

peer_counters peer::counters() const {
  const detail::locked_core engine{handle()};
  return handle().held->leased->counters();
}

detail::claim arrival::take_claim() {
  if (claimed_.get() == nullptr) {
    throw std::logic_error{"weft: the arrival is empty, or has been read or discarded"};
  }
  return std::move(claimed_);
}

}  // namespace weft
