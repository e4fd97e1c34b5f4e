#include "dispatcher.hpp"

#include <exception>
#include <optional>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/co_spawn.hpp>
#include <asio/redirect_error.hpp>
#include <asio/this_coro.hpp>
#include <asio/use_awaitable.hpp>

#include "served_peer.hpp"

namespace weft::detail {

template <class Handler>
struct dispatcher::worker::rest final : any_rest {
  void resume() override {
    Handler taken = std::move(*handler);
    handler.reset();
    std::move(taken)();
  }

  std::optional<Handler> handler;
};

bool dispatcher::add(std::uint32_t id, std::unique_ptr<any_method> served) {
  return methods_.try_emplace(id, std::move(served)).second;
}

// An idle worker would keep `run()` from returning. Destroying its handler unwinds it.
void dispatcher::on_peer_removed() noexcept {
  if (--peers_ > 0) return;
  while (worker* idle = idle_.pop_front()) idle->resting.reset();
}

void dispatcher::offer_turn(served_peer& candidate) noexcept {
  if (!candidate.linked() && candidate.may_start()) in_line_.push_back(candidate);
}

call_turn dispatcher::next_turn() {
  while (running_ < settings.running_limit && !in_line_.empty()) {
    served_peer& next = *in_line_.pop_front();
    if (!next.may_start()) continue;  // Its calls were cancelled while it stood in line.
    call_turn turn = next.start_next();
    offer_turn(next);
    ++running_;
    return turn;
  }
  return {};
}

void dispatcher::dispatch() {
  for (call_turn turn = next_turn(); turn.from; turn = next_turn()) {
    if (worker* idle = idle_.back()) {
      idle->unlink();
      idle->turn = std::move(turn);
      idle->resting->resume();
      continue;
    }
    const auto hired = std::make_shared<worker>();
    hired->turn = std::move(turn);
    // The completion handler owns the worker, whose signal must outlast the coroutine.
    asio::co_spawn(hired->turn.call->context.source.get_executor(),
                   work(shared_from_this(), *hired),
                   asio::bind_cancellation_slot(hired->signal.slot(),
                                                [hired](const std::exception_ptr& thrown) {
                                                  if (thrown) std::rethrow_exception(thrown);
                                                }));
  }
}

asio::awaitable<void> dispatcher::work(std::shared_ptr<dispatcher> self, worker& me) {
  for (;;) {
    served_call& call = *me.turn.call;
    call.activity = &me.signal;
    try {
      std::error_code unread;
      if (call.large_request.unread() && !call.cancelled) {
        call.request = co_await call.large_request.async_read(
            asio::redirect_error(asio::use_awaitable, unread));
      }
      if (unread || call.cancelled) call.fail(call_part::not_served);
      if (asio::awaitable<void> handler = self->handler_for(call); handler.valid()) {
        co_await std::move(handler);
      }
    } catch (const std::exception& thrown) {
      call.fail(call_part::handler_failed, thrown.what());
    } catch (...) {
      call.fail(call_part::handler_failed, "an exception that is not a std::exception");
    }
    // The next handler inherits neither this one's cancellation nor its settings.
    co_await asio::this_coro::reset_cancellation_state();
    co_await asio::this_coro::throw_if_cancelled(true);

    --self->running_;
    me.turn.from->on_handler_ended(call);
    me.turn = self->next_turn();
    if (me.turn.from) continue;
    if (self->peers_ == 0) co_return;
    co_await self->async_rest(me);
  }
}

asio::awaitable<void> dispatcher::async_rest(worker& idle) {
  const auto initiation = [this, &idle]<class Handler>(Handler handler) {
    if (!idle.resting) idle.resting = std::make_unique<worker::rest<Handler>>();
    static_cast<worker::rest<Handler>&>(*idle.resting).handler.emplace(std::move(handler));
    idle_.push_back(idle);
  };
  return asio::async_initiate<decltype(asio::use_awaitable), void()>(initiation,
                                                                     asio::use_awaitable);
}

asio::awaitable<void> dispatcher::handler_for(served_call& call) {
  if (call.answer != call_part::reply) return {};
  pack_reader request{call.request.bytes()};
  std::uint32_t id = 0;
  call.bad_request = request.unpack(id);
  if (call.bad_request) return {};
  const auto found = methods_.find(id);
  if (found != methods_.end()) return found->second->run(request, call);
  call.fail(call_part::unknown_method);
  return {};
}

}  // namespace weft::detail
