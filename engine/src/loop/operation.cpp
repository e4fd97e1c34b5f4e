// How an operation reaches its engine, from any thread.
#include <stdexcept>

#include <asio/post.hpp>

#include <weft/custom_operation.hpp>
#include <weft/error.hpp>
#include <weft/memory/attempt.hpp>

#include "scheduler.hpp"

namespace weft {
namespace detail {
namespace {

// Nothing of the engine may be used, but its executor is the child's own.
[[gnu::noinline]] void fail_in_child(operation& started) noexcept {
  const asio::any_io_executor& executor = started.target.engine().executor;
  if (!executor) return started.discard();
  started.error = errc::other_process;
  started.done = true;
  memory::insist([&] { asio::post(executor, [&started] { started.deliver(); }); });
}

}  // namespace

std::exception_ptr exception_for(std::error_code error) noexcept try {
  return std::make_exception_ptr(std::system_error{error});
} catch (const std::bad_alloc&) {
  return std::current_exception();
}

void throw_empty_handle() {
  throw std::logic_error{"weft: the handle is empty; it was default-constructed or moved from"};
}

void owned_bytes::give_back::operator()(void* used) const noexcept {
  if (context::taking_turn == engine) return engine->blocks.give_back(used, size);
  if (static_cast<scheduler*>(engine)->inherited()) return ::operator delete(used);
  engine->blocks.give_back_from_any_thread(used, size);
}

void operation::start() noexcept {
  scheduler& engine = scheduler::of(target);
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
  scheduler& engine = scheduler::of(target);
  if (foreign || engine.inherited()) {
    engine.post(*this, mail::kind::cancel);
    return;
  }
  engine.enter();
  engine.cancel(*this);
}

void operation::on_undelivered() noexcept {
  if (!scheduler::take_back(*this)) discard();
}

void operation::expire(void* self) {
  auto& late = *static_cast<operation*>(self);
  scheduler::of(late.target).cancel(late);
}

}  // namespace detail

void custom_operation::complete(std::error_code outcome) noexcept {
  detail::scheduler& engine = detail::scheduler::of(target);
  engine.complete(*this, outcome);
  if (!engine.inherited()) engine.wake();
  if (!engine.executor) engine.discard_operations();
}

bool custom_operation::engine_gone() const noexcept {
  return detail::scheduler::of(target).abandoned;
}

}  // namespace weft
