#include "served_peer.hpp"

#include <algorithm>
#include <utility>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/error.hpp>

#include <weft/error.hpp>

#include "dispatcher.hpp"

namespace weft::detail {
namespace {

// Dropping it would put it back, for the probe to find again.
void discard_if_unread(arrival& unwanted) {
  if (unwanted.unread()) unwanted.discard();
}

call_part refusal_for(std::error_code unpacking) noexcept {
  if (unpacking == pack_errc::no_memory) return call_part::not_served;
  return unpacking == pack_errc::over_budget ? call_part::request_too_large
                                             : call_part::bad_request;
}

}  // namespace

served_peer::served_peer(std::shared_ptr<dispatcher> server, custom_operation& serving) noexcept
    : server_{std::move(server)}, serving_{serving}, client_{serving.subject<peer>()} {
  server_->on_peer_added();
}

served_peer::~served_peer() {
  while (served_call* left = held_.front()) destroy(*left);
  discard_if_unread(next_body_);
  server_->on_peer_removed(static_cast<bool>(client_.get_executor()));
  serving_.complete(ending_);
}

// If there is no memory to take a call or to answer it, its caller would wait for ever.
template <class Step>
bool served_peer::or_give_up(Step step) noexcept {
  const std::error_code error = memory::attempt(step);
  if (error) stop(error);
  return !error;
}

// The watch sees the peer end even while nothing is being read from it.
void served_peer::start() noexcept {
  or_give_up([this] {
    client_.async_wait_closed(asio::bind_cancellation_slot(
        stop_watching_.slot(),
        [self = shared_from_this()](std::error_code why) { self->stop(why); }));
  });
  listen();
}

void served_peer::listen() noexcept {
  if (listening_ || stopped_ || open_.size() > call_window) return;
  listening_ = true;
  auto on_done = [self = shared_from_this()](std::error_code error, arrival next) {
    self->listening_ = false;
    self->or_give_up([&] { self->on_probed(error, next); });
    self->listen();
  };
  or_give_up([&] {
    client_.async_probe(for_the_server,
                        asio::bind_cancellation_slot(stop_listening_.slot(), std::move(on_done)));
  });
}

void served_peer::on_probed(std::error_code error, arrival& next) {
  if (error == errc::backlog_full || (error && next.size() > 0)) return;  // More may follow.
  if (error) return stop(error == asio::error::eof ? std::error_code{} : error);
  if (stopped_) return;  // It goes back, for whoever serves the peer next.

  // Ids only rise. An old one is on a body or a request that went back after a failed read.
  const std::uint64_t id = call_id_of(next.tag());
  const call_part kind = call_part_of(next.tag());
  if (kind == call_part::cancel) {
    on_cancel(id);
  } else if (kind == call_part::body && id > std::max(last_id_, call_id_of(next_body_.tag()))) {
    on_body(next);
  } else if ((kind == call_part::request || kind == call_part::request_after_body) &&
             id > last_id_) {
    on_request(next);
  }
  discard_if_unread(next);
}

void served_peer::on_body(arrival& body) {
  discard_if_unread(next_body_);
  next_body_ = std::exchange(body, {});
}

void served_peer::on_request(arrival& request) {
  last_id_ = call_id_of(request.tag());
  auto& call = server_->blocks.make<served_call>(last_id_);
  held_.push_back(call);
  open_.push_back(call);
  call.context.source = client_;
  call.unpacked_bytes_of_peer = &unpacked_bytes_;

  if (call_part_of(request.tag()) == call_part::request_after_body) {
    if (next_body_.unread() && call_id_of(next_body_.tag()) == call.id) {
      call.context.body = std::exchange(next_body_, {});
    } else {
      call.fail(call_part::bad_request, "its body was withdrawn");
    }
  }

  if (request.size() > std::min(server_->settings.request_limit_bytes,
                                client_.engine_options().owned_message_limit_bytes)) {
    call.fail(call_part::request_too_large);
    return enqueue(call);
  }
  if (request.size() > peer::eager_bytes) {
    call.large_request = std::exchange(request, {});
    return enqueue(call);
  }

  // Unread, it would hold credit that a cancel may need. The next probe waits for this read, which
  // takes no time, so that the answer can leave first.
  listening_ = true;
  request.async_read([self = shared_from_this(), &call](std::error_code error, message read) {
    call.request = std::move(read);
    if (error) call.fail(call_part::not_served);
    self->enqueue(call);
    self->listening_ = false;
    self->listen();
  });
}

void served_peer::on_cancel(std::uint64_t id) {
  if (call_id_of(next_body_.tag()) == id) discard_if_unread(next_body_);
  if (served_call* call = open_.find(id)) {
    close(*call);
    cancel(*call);
  }
  unconfirmed_cancel_ = id;
  confirm_cancels();
}

// One confirmation stands for all before it, so they cannot pile up for a peer that does not read.
void served_peer::confirm_cancels() noexcept {
  if (confirming_ || stopped_ || unconfirmed_cancel_ == 0) return;
  confirming_ = true;
  auto on_sent = [self = shared_from_this()](std::error_code /*seen_by_the_watch*/) {
    self->confirming_ = false;
    self->confirm_cancels();
  };
  or_give_up([&] {
    client_.async_send(call_tag(call_part::cancel_seen, std::exchange(unconfirmed_cancel_, 0)),
                       asio::const_buffer{},
                       asio::bind_cancellation_slot(stop_confirming_.slot(), std::move(on_sent)));
  });
}

void served_peer::enqueue(served_call& call) {
  waiting_.push_back(call);
  if (stopped_) return cancel(call);
  server_->offer_turn(*this);
  server_->dispatch();
}

bool served_peer::may_start() const noexcept {
  return !waiting_.empty() && started_ < server_->settings.peer_running_limit && !stopped_ &&
         !holds_too_much();
}

bool served_peer::holds_too_much() const noexcept {
  return unpacked_bytes_ >= server_->settings.unpacked_limit_bytes;
}

// Others have been unpacked while its request was being read.
bool served_peer::defer(served_call& call) noexcept {
  if (!holds_too_much() || call.answer != call_part::reply) return false;
  call.activity = nullptr;
  --started_;
  waiting_.push_front(call);
  return true;
}

call_turn served_peer::start_next() {
  ++started_;
  return {shared_from_this(), waiting_.pop_front()};
}

void served_peer::on_handler_ended(served_call& call) noexcept {
  call.activity = nullptr;
  unpacked_bytes_ -= call.unpacked_bytes;
  server_->offer_turn(*this);
  if (call.cancelled) return retire(call, false);
  if (call.bad_request) call.fail(refusal_for(call.bad_request), call.bad_request);
  if (call.reply.error()) call.fail(call_part::handler_failed, call.reply.error());
  send_answer(call);
}

void served_peer::send_answer(served_call& call) {
  const std::uint64_t tag = call_tag(call.answer, call.id);
  const asio::const_buffer answer =
      call.answer == call_part::reply
          ? asio::const_buffer{call.reply.bytes().data(), call.reply.bytes().size()}
          : asio::const_buffer{call.failure_text.data(), call.failure_text.size()};
  if (std::error_code refusal; send_if_small(client_, tag, answer, refusal))
    return retire(call, true);

  call.request = {};
  call.activity = &call.stop_sending;
  auto on_sent = [self = shared_from_this(), &call](std::error_code error) {
    if (error == memory::no_memory()) self->stop(error);
    self->retire(call, !error);
    self->server_->dispatch();
  };
  const bool started = or_give_up([&] {
    client_.async_send(tag, answer,
                       asio::bind_cancellation_slot(call.stop_sending.slot(), std::move(on_sent)));
  });
  if (!started) retire(call, false);
}

void served_peer::close(served_call& call) noexcept {
  if (std::exchange(call.open, false)) open_.erase(call);
}

void served_peer::cancel(served_call& call) {
  if (memory::linked<awaiting_turn>(call)) {
    if (call.open) send_notice(client_, call_part::not_served, call.id);
    return destroy(call);
  }
  if (!std::exchange(call.cancelled, true) && call.activity != nullptr) {
    // Newer versions of Asio dispatch it to the handler's coroutine, which takes memory.
    memory::insist([&] { call.activity->emit(asio::cancellation_type::terminal); });
  }
}

void served_peer::retire(served_call& call, bool answered) {
  if (!answered && call.open && stopped_) send_notice(client_, call_part::interrupted, call.id);
  destroy(call);
  --started_;
  server_->offer_turn(*this);
  listen();
}

void served_peer::destroy(served_call& call) noexcept {
  close(call);
  discard_if_unread(call.large_request);
  if (call.context.body) discard_if_unread(*call.context.body);
  server_->blocks.destroy(call);
}

void served_peer::stop(std::error_code why) {
  if (why == memory::no_memory()) {
    client_.abort(errc::out_of_memory);
    why = errc::out_of_memory;
  }
  if (std::exchange(stopped_, true)) return;
  ending_ = why;
  for (auto* signal : {&stop_watching_, &stop_listening_, &stop_confirming_}) {
    signal->emit(asio::cancellation_type::total);
  }
  for (served_call& each : held_) cancel(each);
}

}  // namespace weft::detail
