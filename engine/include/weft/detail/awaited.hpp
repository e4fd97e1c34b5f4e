// A shortcut for a coroutine that awaits a send or a receive which can end at once.
//
// If the engine is running that coroutine, no other handler is ready and the turn has time left,
// then the operation's handler would be the very next thing to run. So no handler is made, and the
// coroutine goes on. Nothing happens in another order than it would have.
#pragma once

#include <optional>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <utility>

#include <asio/awaitable.hpp>
#include <asio/use_awaitable.hpp>

#include <weft/detail/initiate.hpp>
#include <weft/detail/messaging.hpp>
#include <weft/detail/packed.hpp>

namespace weft::detail {

/// An operation with no handler, which never waits in anything.
template <class Operation>
class unqueued final : public Operation {
 public:
  using Operation::Operation;

  void deliver() override {}
  void discard() noexcept override {}
};

// An attempt that fails must leave its arguments as they were. One with a claim does not fail.
template <class Argument>
decltype(auto) for_attempt(Argument& kept) noexcept {
  if constexpr (std::is_same_v<Argument, claim>) {
    return std::move(kept);
  } else {
    return std::as_const(kept);
  }
}

template <class Operation, class Result, class... Args>
std::optional<Result> attempt_receive(handle& subject, Args&... args) {
  unqueued<Operation> receive{std::move(subject), for_attempt(args)...};
  if (!receive.attempt()) {
    subject = std::move(receive.target);
    return std::nullopt;
  }
  std::optional<Result> result{std::get<0>(receive.take_results())};
  if (receive.error) throw std::system_error{receive.error};
  return result;
}

template <class Operation, class Result, class... Args>
std::optional<Result> receive_at_once(handle& subject, Args&... args) {
  return attempt_receive<Operation, Result>(subject, args...);
}

// The usual plain receive needs no operation at all.
template <class Operation, class Result, mutable_buffers Buffers>
std::optional<Result> receive_at_once(handle& subject, Buffers& space, match& wanted) {
  found_message got;
  if (!receive_in_place(subject, wanted.tag, wanted.mask, flattened{space}.list(), got)) {
    return attempt_receive<Operation, Result>(subject, space, wanted);
  }
  if (got.source) subject.held = std::move(got.source);
  return Result{got.tag, got.size, decltype(Result::source){std::move(subject)}};
}

template <class Operation, class Result, class Executor, class... Args>
asio::awaitable<Result, Executor> await_receive(handle subject, Args... args) {
  if (may_go_on(subject)) {
    std::optional<Result> got = receive_at_once<Operation, Result>(subject, args...);
    if (got) co_return std::move(*got);
  }
  co_return co_await initiate<Operation>(asio::use_awaitable_t<Executor>{}, std::move(subject),
                                         std::move(args)...);
}

template <class Buffers>
bool send_at_once(const handle& subject, const Buffers& data, std::uint64_t tag) {
  return send_if_may_go_on(subject, tag, flattened{data}.list());
}

inline bool send_at_once(const handle& subject, std::uint64_t tag, const packed& value) {
  const auto bytes = value.bytes();
  return !value.error() && send_at_once(subject, asio::buffer(bytes.data(), bytes.size()), tag);
}

template <class Operation, class Executor, class... Args>
asio::awaitable<void, Executor> await_send(handle subject, Args... args) {
  if (send_at_once(subject, args...)) co_return;
  co_await initiate<Operation>(asio::use_awaitable_t<Executor>{}, std::move(subject),
                               std::move(args)...);
}

template <class Token>
struct awaited_on {};
template <class Executor>
struct awaited_on<asio::use_awaitable_t<Executor>> {
  using executor = Executor;
};

template <class Token>
concept plain_await = requires { typename awaited_on<std::decay_t<Token>>::executor; };

/// As `initiate`. An await that tries the shortcut in vain costs more, so each takes a look first.
template <class Operation, class Token, class... Args>
auto initiate_send(Token&& token, const handle& subject, Args&&... args) {
  if constexpr (plain_await<Token>) {
    using executor = awaited_on<std::decay_t<Token>>::executor;
    if (runs_alone(subject)) {
      return await_send<Operation, executor>(subject, std::forward<Args>(args)...);
    }
  }
  return initiate<Operation>(std::forward<Token>(token), subject, std::forward<Args>(args)...);
}

/// `at_hand` says whether its message seems to be there.
template <class Operation, class Token, class Look, class... Args>
auto initiate_receive(Token&& token, const handle& subject, Look at_hand, Args&&... args) {
  if constexpr (plain_await<Token>) {
    using executor = awaited_on<std::decay_t<Token>>::executor;
    using result = std::tuple_element_t<0, decltype(std::declval<Operation&>().take_results())>;
    if (at_hand()) {
      return await_receive<Operation, result, executor>(subject, std::forward<Args>(args)...);
    }
  }
  return initiate<Operation>(std::forward<Token>(token), subject, std::forward<Args>(args)...);
}

}  // namespace weft::detail
