#include "call_channel.hpp"

#include <atomic>
#include <chrono>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/error.hpp>

#include <weft/error.hpp>
#include <weft/memory/attempt.hpp>
#include <weft/method.hpp>
#include <weft/timeout.hpp>

#include "wire.hpp"

namespace weft::detail {
namespace {

// How long a channel with no calls waits for the server to see its last cancel. Anything that comes
// later than that is thrown away by the next call.
constexpr std::chrono::seconds late_answer_patience{1};

// Not a count of the channel's own, which would repeat ids if a peer had one caller after another.
std::uint64_t next_call_id() noexcept {
  static std::atomic<std::uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

bool has_steps(const call_operation& call) noexcept {
  return call.sending_request.pending || call.sending_body.pending || call.reading_answer.pending;
}

// A small request leaves whole or not at all. A large one is offered first, which the server sees.
bool is_offered(const call_operation& call) noexcept {
  return call.request.bytes().size() > peer::eager_bytes;
}

std::error_code result_of(const call_operation& call) noexcept {
  if (call.answered) return call.error;
  if (!call.sent) return call.given_up;
  return call.given_up == asio::error::operation_aborted ? call_errc::cancelled
                                                         : call_errc::reply_lost;
}

}  // namespace

/// Marks a step as pending for as long as its handler exists.
class call_channel::step_guard {
 public:
  step_guard(call_operation& call, call_operation::step& taken) noexcept
      : call_{&call}, step_{&taken} {
    taken.pending = true;
  }
  step_guard(step_guard&& other) noexcept
      : call_{std::exchange(other.call_, nullptr)}, step_{other.step_} {}
  step_guard& operator=(step_guard&&) = delete;

  // The handler is destroyed unrun if there is no memory to start the step. It is too when the
  // executor shuts down, and then the call must go with it.
  ~step_guard() {
    if (call_ == nullptr) return;
    step_->pending = false;
    if (!call_->engine_gone()) {
      if (call_->answered && !call_->error) call_->error = call_errc::reply_lost;
      call_->channel->give_up(*call_, memory::no_memory());
      return;
    }
    if (has_steps(*call_)) return;
    if (call_->open) call_->channel->open_.erase(*call_);
    call_->complete(asio::error::operation_aborted);
  }

  call_operation& end() noexcept {
    step_->pending = false;
    call_->channel->review(*call_);
    return *std::exchange(call_, nullptr);
  }

 private:
  call_operation* call_;
  call_operation::step* step_;
};

void call_channel::submit(call_operation& call) {
  call.request.error() ? give_up(call, call.request.error()) : waiting_.push_back(call);
  work();
}

void call_channel::cancel(call_operation& call) {
  give_up(call, asio::error::operation_aborted);
  work();
}

void call_channel::give_up(call_operation& call, std::error_code why) noexcept {
  if (!call.given_up) call.given_up = why;
  review(call);
}

void call_channel::review(call_operation& call) noexcept {
  memory::unlink<void>(call);
  changed_.push_back(call);
}

// Any use of the engine may let in a call or a cancellation from another thread. So events only
// note what has changed, and this loop, which never nests, acts on them.
void call_channel::work() noexcept {
  if (std::exchange(working_, true)) return;
  while (take_a_step()) {
  }
  working_ = false;
}

bool call_channel::take_a_step() {
  if (operation* changed = changed_.pop_front()) {
    advance(static_cast<call_operation&>(*changed));
  } else if (!waiting_.empty() && open_.size() < call_window) {
    auto& next = static_cast<call_operation&>(*waiting_.pop_front());
    const std::error_code error = memory::attempt([&] { launch(next); });
    if (error && !next.done) give_up(next, error);
  } else {
    return adjust_probe();
  }
  return true;
}

// The body goes first, so that the server has it in hand when the request comes.
void call_channel::launch(call_operation& call) {
  if (call.engine_gone()) return give_up(call, asio::error::operation_aborted);
  // Otherwise the server's answers would be refused, and only the server would hear of it.
  reserved_ = reserved_ || server_.reserve_channel();
  if (call.given_up) return;  // From another thread, meanwhile.
  if (!reserved_) return give_up(call, errc::budget_exhausted);
  call.id = next_call_id();
  call.open = true;
  open_.push_back(call);

  if (call.extras.body) {
    auto on_sent = [this,
                    step = step_guard{call, call.sending_body}](std::error_code error) mutable {
      call_operation& sender = step.end();
      if (error) give_up(sender, error);
      work();
    };
    server_.async_send(
        call_tag(call_part::body, call.id), *call.extras.body,
        asio::bind_cancellation_slot(call.sending_body.signal.slot(), std::move(on_sent)));
  }

  const std::uint64_t tag =
      call_tag(call.extras.body ? call_part::request_after_body : call_part::request, call.id);
  const asio::const_buffer request{call.request.bytes().data(), call.request.bytes().size()};
  std::error_code refusal = call.error;
  call.sent = send_if_small(server_, tag, request, refusal);
  if (call.sent) return;
  if (refusal) return give_up(call, refusal);

  auto on_sent = [this, step = step_guard{call, call.sending_request}](
                     std::error_code error) mutable { on_request_sent(step.end(), error); };
  server_.async_send(
      tag, request,
      asio::bind_cancellation_slot(call.sending_request.signal.slot(), std::move(on_sent)));
}

void call_channel::on_request_sent(call_operation& call, std::error_code error) {
  // A transfer that ends with the connection may have delivered its last byte first.
  const bool withheld = error == asio::error::operation_aborted ||
                        error == errc::budget_exhausted || error == memory::no_memory();
  call.sent = !error || (is_offered(call) && !withheld);
  if (error) give_up(call, error);
  work();
}

void call_channel::advance(call_operation& call) {
  if (!call.answered && !call.given_up) return;
  for (call_operation::step* sending : {&call.sending_request, &call.sending_body}) {
    if (sending->pending) sending->signal.emit(asio::cancellation_type::total);
  }
  if (call.sending_request.pending) return;  // Until then it is not known whether it was sent.

  if (std::exchange(call.open, false)) {
    open_.erase(call);
    // This goes before the next request, so the server never holds more than the window.
    if (!call.answered && (call.sent || is_offered(call) || call.extras.body)) {
      unseen_cancel_ = call.id;
      send_notice(server_, call_part::cancel, call.id);
    }
  }
  if (!has_steps(call)) call.complete(result_of(call));
}

// A pending probe holds the peer open, so there is one only while an answer may come. True if it
// used the engine.
bool call_channel::adjust_probe() {
  const listening wanted = !open_.empty()        ? listening::for_answers
                           : unseen_cancel_ != 0 ? listening::for_late_answers
                                                 : listening::no;
  if (listening_ == wanted || listening_ == listening::stopping) return false;
  if (listening_ != listening::no) {
    listening_ = listening::stopping;
    stop_listening_.emit(asio::cancellation_type::total);
    return true;
  }

  listening_ = wanted;
  const std::chrono::nanoseconds limit =
      wanted == listening::for_answers ? std::chrono::nanoseconds::max() : late_answer_patience;
  auto on_done = [self = shared_from_this()](std::error_code error, arrival answer) {
    // If the answer cannot be read, its step gives the call up.
    static_cast<void>(memory::attempt([&] { self->on_probed(error, answer); }));
    self->work();
  };
  const std::error_code error = memory::attempt([&] {
    server_.async_probe(
        for_the_caller,
        timeout(limit, asio::bind_cancellation_slot(stop_listening_.slot(), std::move(on_done))));
  });
  if (error) stop_awaiting(error);
  return true;
}

void call_channel::stop_awaiting(std::error_code why) noexcept {
  listening_ = listening::no;
  unseen_cancel_ = 0;
  for (call_operation& each : open_.oldest_first()) give_up(each, why);
}

void call_channel::on_probed(std::error_code error, arrival& answer) {
  const bool stopped = std::exchange(listening_, listening::no) == listening::stopping;
  if (error && answer.size() == 0) {
    if (stopped && error == asio::error::operation_aborted) return;
    return stop_awaiting(error);
  }

  const std::uint64_t id = call_id_of(answer.tag());
  if (call_part_of(answer.tag()) == call_part::cancel_seen) {
    if (id == unseen_cancel_) unseen_cancel_ = 0;
  } else if (call_operation* call = open_.find(id); call != nullptr && !call->answered) {
    // With an error, it is a large answer whose connection ended before it could move.
    error ? give_up(*call, error) : on_answer(*call, answer);
  }
  if (answer.unread()) answer.discard();
}

void call_channel::on_answer(call_operation& call, arrival& answer) {
  call.answered = true;
  review(call);
  if (const call_part kind = call_part_of(answer.tag()); kind != call_part::reply) {
    call.error = error_of_answer(kind);
    if (answer.size() > longest_failure_text) return;
  } else if (answer.size() > server_.engine_options().owned_message_limit_bytes) {
    call.error = call_errc::reply_too_large;
    return;
  }

  answer.async_read([this, step = step_guard{call, call.reading_answer}](std::error_code error,
                                                                         message read) mutable {
    call_operation& reader = step.end();
    reader.answer = std::move(read);
    if (error && !reader.error) {
      reader.error = error == errc::withdrawn ? call_errc::interrupted : call_errc::reply_lost;
    }
    work();
  });
}

}  // namespace weft::detail
