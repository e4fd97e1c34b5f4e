// Where the handles and operations of the public headers meet the core.
#include <stdexcept>

#include <asio/error.hpp>

#include <weft/arrival.hpp>
#include <weft/error.hpp>

#include "core.hpp"
#include "dialling.hpp"
#include "sure_post.hpp"

namespace weft {
namespace detail {
namespace {

// Nothing of the engine may be used, but its executor is the child's own.
[[gnu::noinline]] void fail_in_child(operation& started) noexcept {
  const asio::any_io_executor& executor = started.target.held->home->executor;
  if (!executor) return started.discard();
  started.error = errc::other_process;
  started.done = true;
  insist([&] { asio::post(executor, [&started] { started.deliver(); }); });
}

}  // namespace

void lease_ptr::end(lease& unheld) noexcept {
  const auto home = std::static_pointer_cast<core>(unheld.home);
  if (!home->post(unheld, mail::kind::end_lease) && --unheld.terms == 0) unheld.home.reset();
}

std::exception_ptr exception_for(std::error_code error) noexcept try {
  return std::make_exception_ptr(std::system_error{error});
} catch (const std::bad_alloc&) {
  return std::current_exception();
}

void throw_empty_handle() {
  throw std::logic_error{"weft: the handle is empty; it was default-constructed or moved from"};
}

void owned_bytes::give_back::operator()(void* used) const noexcept {
  if (core::taking_turn == home) return home->blocks.give_back(used, size);
  if (static_cast<core*>(home)->inherited()) return ::operator delete(used);
  home->blocks.give_back_from_any_thread(used, size);
}

bool claim::at_hand() const noexcept { return claimed_->at_hand(); }

void claim::give_up(bool discard) noexcept {
  core::of(source_).post(*std::exchange(claimed_, nullptr),
                         discard ? mail::kind::discard : mail::kind::put_back);
}

void operation::start() noexcept {
  core& engine = core::of(target);
  if (engine.inherited()) [[unlikely]]
    return fail_in_child(*this);
  if (foreign) [[unlikely]] {
    // Another thread may finish the operation, and with it the engine, before `post` returns.
    const handle keeps_the_engine = target;
    if (!engine.post(*this, mail::kind::start)) discard();
    return;
  }
  engine.enter();
  engine.start(*this);
}

void operation::cancel() noexcept {
  core& engine = core::of(target);
  if (foreign || engine.inherited()) {
    engine.post(*this, mail::kind::cancel);
    return;
  }
  engine.enter();
  engine.cancel(*this);
}

void operation::on_undelivered() noexcept {
  if (!core::take_back(*this)) discard();
}

void operation::expire(void* self) {
  auto& late = *static_cast<operation*>(self);
  core::of(late.target).cancel(late);
}

[[gnu::flatten]] void send_operation::begin() { target.held->leased->out.start(*this); }

bool send_operation::withdraw() { return target.held->leased->out.withdraw(*this); }

[[gnu::flatten]] bool try_send(const handle& target, std::uint64_t tag, const buffer_list& bytes,
                               std::error_code& error) {
  if (core::of(target).inherited()) {
    error = errc::other_process;
    return false;
  }
  core::of(target).enter();
  outbound& out = target.held->leased->out;
  error = out.refusal();
  return out.try_send(target.channel, tag, bytes);
}

bool runs_alone(const handle& target) noexcept { return core::of(target).runs_one_handler(); }

bool may_go_on(const handle& target) noexcept { return core::of(target).lets_handler_go_on(); }

[[gnu::flatten]] bool send_if_may_go_on(const handle& target, std::uint64_t tag,
                                        const buffer_list& bytes) {
  return may_go_on(target) && target.held->leased->out.send_now(target.channel, tag, bytes);
}

std::tuple<peer> operation_for_peer::take_results() noexcept {
  return peer{handle{std::move(connected)}};
}

void connect_operation::begin() {
  attempt = std::make_shared<dialling>(core::of(target), *this);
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

peer_counters peer::counters() const {
  const auto lock = detail::core::of(handle().checked()).lock();
  return handle().held->leased->counters();
}

detail::claim arrival::take_claim() {
  if (claimed_.get() == nullptr) {
    throw std::logic_error{"weft: the arrival is empty, or has been read or discarded"};
  }
  return std::move(claimed_);
}

}  // namespace weft
