#include "dispatcher.hpp"

#include <array>
#include <exception>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/bind_executor.hpp>
#include <asio/co_spawn.hpp>
#include <asio/dispatch.hpp>
#include <asio/redirect_error.hpp>
#include <asio/this_coro.hpp>
#include <asio/use_awaitable.hpp>

#include "served_peer.hpp"

namespace weft::detail {
namespace {

// `co_spawn` dispatches twice, and each time an erased executor needs memory.

// If the first finds none, Asio 1.22 ends the process. It keeps the block of one dispatch for the
// next, so this takes the failure in its place.
void rehearse_dispatch(const asio::any_io_executor& executor) {
  asio::dispatch(executor, [larger_than_a_coroutine_handler = std::array<std::byte, 192>{}] {
    static_cast<void>(larger_than_a_coroutine_handler);
  });
}

// The second would throw out of `run()`, but needs none on this executor.
struct inline_executor {
  static void execute(auto function) { function(); }
  [[nodiscard]] inline_executor require(asio::execution::blocking_t::never_t /*not_needed*/) const {
    return *this;
  }
  friend bool operator==(inline_executor, inline_executor) noexcept = default;
};

}  // namespace

bool dispatcher::add(std::uint32_t id, std::unique_ptr<any_method> served) {
  return methods_.try_emplace(id, std::move(served)).second;
}

// An idle worker would keep `run()` from returning. Resumed with no call, it ends.
void dispatcher::on_peer_removed(bool running_on) noexcept {
  if (--peers_ > 0) return;
  while (worker* idle = idle_.pop_front())
    running_on ? idle->resting.resume() : idle->resting.drop();
}

void dispatcher::offer_turn(served_peer& candidate) noexcept {
  if (!candidate.linked() && candidate.may_start()) queued_.push_back(candidate);
}

call_turn dispatcher::next_turn() {
  while (running_ < settings.running_limit && !queued_.empty()) {
    served_peer& next = *queued_.pop_front();
    if (!next.may_start()) continue;  // Its calls were cancelled while it was queued.
    call_turn turn = next.start_next();
    offer_turn(next);
    ++running_;
    return turn;
  }
  return {};
}

void dispatcher::dispatch() noexcept {
  for (call_turn turn = next_turn(); turn.from; turn = next_turn()) {
    if (worker* idle = idle_.pop_back()) {
      idle->turn = std::move(turn);
      idle->resting.resume();
    } else {
      hire(std::move(turn));
    }
  }
}

// Where Asio finds no memory for a worker, before its call or after, it goes without.
void dispatcher::hire(call_turn turn) noexcept {
  const auto refuse = [this](call_turn& unserved) {
    if (!unserved.from) return;
    unserved.call->fail(call_part::not_served);
    end_turn(unserved);
  };
  std::shared_ptr<worker> hired;
  const std::error_code error = memory::attempt([&] {
    hired = std::make_shared<worker>();
    hired->turn = std::move(turn);
    // The completion handler owns the worker, whose signal must outlast the coroutine.
    auto on_ended = [self = shared_from_this(), hired, refuse](const std::exception_ptr& thrown) {
      refuse(hired->turn);
      if (thrown) self->dispatch();
    };
    const auto executor = hired->turn.call->context.source.get_executor();
    rehearse_dispatch(executor);
    asio::co_spawn(
        executor, work(shared_from_this(), *hired),
        asio::bind_executor(inline_executor{}, asio::bind_cancellation_slot(hired->signal.slot(),
                                                                            std::move(on_ended))));
  });
  if (error) refuse(hired ? hired->turn : turn);
}

void dispatcher::end_turn(call_turn& ended) noexcept {
  const call_turn taken = std::exchange(ended, {});
  --running_;
  taken.from->on_handler_ended(*taken.call);
}

asio::awaitable<void> dispatcher::work(std::shared_ptr<dispatcher> self, worker& me) {
  while (me.turn.from) {
    served_call& call = *me.turn.call;
    call.activity = &me.signal;
    bool deferred = false;
    bool began = false;
    try {
      std::error_code unread;
      if (call.large_request.unread() && !call.cancelled) {
        call.request = co_await call.large_request.async_read(
            asio::redirect_error(asio::use_awaitable, unread));
      }
      if (unread || call.cancelled) call.fail(call_part::not_served);
      deferred = me.turn.from->defer(call);
      asio::awaitable<void> handler = deferred ? asio::awaitable<void>{} : self->handler_for(call);
      began = handler.valid();
      if (began) co_await std::move(handler);
    } catch (const std::exception& thrown) {
      call.fail(began ? call_part::handler_failed : call_part::not_served, thrown.what());
    } catch (...) {
      call.fail(call_part::handler_failed, "an exception that is not a std::exception");
    }
    if (deferred) {
      --self->running_;
    } else {
      self->end_turn(me.turn);
    }
    me.turn = {};

    // The next handler inherits neither this one's cancellation nor its settings.
    co_await asio::this_coro::reset_cancellation_state();
    co_await asio::this_coro::throw_if_cancelled(true);
    me.turn = self->next_turn();
    if (!me.turn.from && self->peers_ > 0) co_await self->async_rest(me);
  }
}

asio::awaitable<void> dispatcher::async_rest(worker& idle) {
  const auto initiation = [this, &idle](auto handler) {
    idle.resting.park(std::move(handler));
    idle_.push_back(idle);
  };
  return asio::async_initiate<decltype(asio::use_awaitable), void()>(initiation,
                                                                     asio::use_awaitable);
}

asio::awaitable<void> dispatcher::handler_for(served_call& call) {
  if (call.answer != call_part::reply) return {};
  pack_reader request{call.request.bytes(), unpack_budget{settings.unpacked_limit_bytes}};
  std::uint32_t id = 0;
  call.bad_request = request.unpack(id);
  if (call.bad_request) return {};
  const auto found = methods_.find(id);
  if (found != methods_.end()) return found->second->run(request, call);
  call.fail(call_part::unknown_method);
  return {};
}

}  // namespace weft::detail
