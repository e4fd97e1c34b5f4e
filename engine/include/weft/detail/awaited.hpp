// A shortcut for a coroutine that awaits a send or a receive which can end at once.
//
// If the engine is running that coroutine, no other handler is ready and the turn has time left,
// then the operation's handler would be the very next thing to run. So no handler is made, and the
// coroutine goes on. Nothing happens in another order than it would have.
#pragma once

#include <concepts>
#include <optional>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <utility>

#include <asio/awaitable.hpp>
#include <asio/redirect_error.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/version.hpp>

#if ASIO_VERSION >= 102400
#include <asio/as_tuple.hpp>
#else
#include <asio/experimental/as_tuple.hpp>
#endif

#include <weft/detail/initiate.hpp>
#include <weft/detail/messaging.hpp>
#include <weft/packed.hpp>

namespace weft::detail {

#if ASIO_VERSION >= 102400
using asio::as_tuple_t;
#else
using asio::experimental::as_tuple_t;
#endif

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

/// How a token that is built on `use_awaitable` hands over an outcome.
template <class Token>
struct awaiting {};

template <class Executor>
struct awaiting<asio::use_awaitable_t<Executor>> {
  template <class... Result>
  static auto give(const auto& /*token*/, std::error_code error, Result&&... result) {
    if (error) throw std::system_error{error};
    return (std::forward<Result>(result), ...);
  }
};

template <class Token>
concept awaits = requires { awaiting<Token>::give(std::declval<Token&>(), {}); };

template <awaits Inner>
struct awaiting<timeout_token<Inner>> {
  template <class... Result>
  static auto give(const auto& token, std::error_code error, Result&&... result) {
    return awaiting<Inner>::give(token.inner, error, std::forward<Result>(result)...);
  }
};

template <class Inner>
concept awaits_plainly =
    awaits<Inner> && std::is_void_v<decltype(awaiting<Inner>::give(std::declval<Inner&>(), {}))>;

template <awaits_plainly Inner>
struct awaiting<as_tuple_t<Inner>> {
  template <class... Result>
  static auto give(const auto& /*token*/, std::error_code error, Result&&... result) {
    return std::make_tuple(error, std::forward<Result>(result)...);
  }
};

template <awaits_plainly Inner>
struct awaiting<asio::redirect_error_t<Inner>> {
  template <class... Result>
  static auto give(const auto& token, std::error_code error, Result&&... result) {
    token.ec_ = error;
    return (std::forward<Result>(result), ...);
  }
};

template <class Operation, class Token, class... Args>
using awaitable_of =
    decltype(initiate<Operation>(std::declval<Token>(), handle{}, std::declval<Args>()...));

template <class Operation>
using received_by = std::tuple_element_t<0, decltype(std::declval<Operation&>().take_results())>;

template <class Operation, class... Args>
std::optional<received_by<Operation>> attempt_receive(handle& subject, std::error_code& error,
                                                      Args&... args) {
  if (!may_go_on(subject)) return std::nullopt;
  unqueued<Operation> receive{std::move(subject), for_attempt(args)...};
  if (!receive.attempt()) {
    subject = std::move(receive.target);
    return std::nullopt;
  }
  std::optional<received_by<Operation>> result{std::get<0>(receive.take_results())};
  error = receive.error;
  return result;
}

template <mutable_buffers Buffers>
bool receive_in_place(const handle& subject, const Buffers& space, match wanted,
                      found_message& got) {
  return receive_in_place(subject, wanted.tag, wanted.mask, flattened{space}.list(), got);
}

template <class Operation, class Token, class... Args>
awaitable_of<Operation, Token, Args...> await_receive(Token token, handle subject, Args... args) {
  if constexpr (std::derived_from<Operation, buffer_receive> &&
                (std::same_as<Args, match> || ...)) {
    // The usual plain receive needs no operation at all.
    if (found_message got; receive_in_place(subject, args..., got)) {
      const std::error_code success = subject.engine().success;
      if (got.source) subject.held = std::move(got.source);
      co_return awaiting<Token>::give(
          token, success,
          received_by<Operation>{got.tag, got.size,
                                 decltype(received_by<Operation>::source){std::move(subject)}});
    }
  }
  if (std::error_code error; auto got = attempt_receive<Operation>(subject, error, args...)) {
    co_return awaiting<Token>::give(token, error, std::move(*got));
  }
  co_return co_await initiate<Operation>(std::move(token), std::move(subject), std::move(args)...);
}

template <class Buffers>
bool send_at_once(const handle& subject, const Buffers& data, std::uint64_t tag) {
  return send_if_may_go_on(subject, tag, flattened{data}.list());
}

inline bool send_at_once(const handle& subject, std::uint64_t tag, const packed& value) {
  const auto bytes = value.bytes();
  return !value.error() && send_at_once(subject, asio::buffer(bytes.data(), bytes.size()), tag);
}

template <class Operation, class Token, class... Args>
awaitable_of<Operation, Token, Args...> await_send(Token token, handle subject, Args... args) {
  if (send_at_once(subject, args...))
    co_return awaiting<Token>::give(token, subject.engine().success);
  co_return co_await initiate<Operation>(std::move(token), std::move(subject), std::move(args)...);
}

template <class Token, class Messages>
awaitable_of<batch_send, Token, Messages, std::size_t> await_send_all(Token token, handle subject,
                                                                      Messages messages) {
  const std::size_t written = send_run_if_may_go_on(subject, messages);
  if (written > 0 && written == messages.size())
    co_return awaiting<Token>::give(token, subject.engine().success, written);
  co_return co_await initiate<batch_send>(std::move(token), std::move(subject), messages, written);
}

template <class Token>
auto initiate_send_all(Token&& token, const handle& subject, std::span<const outgoing> messages) {
  if constexpr (awaits<std::decay_t<Token>>) {
    if (context::taking_turn == &subject.engine())
      return await_send_all(std::forward<Token>(token), subject, messages);
  }
  return initiate<batch_send>(std::forward<Token>(token), subject, messages, std::size_t{0});
}

/// As `initiate`. An await that tries the shortcut in vain costs more, so each takes a look first.
template <class Operation, class Token, class... Args>
auto initiate_send(Token&& token, const handle& subject, Args&&... args) {
  if constexpr (awaits<std::decay_t<Token>>) {
    if (context::taking_turn == &subject.engine()) {
      return await_send<Operation>(std::forward<Token>(token), subject,
                                   std::forward<Args>(args)...);
    }
  }
  return initiate<Operation>(std::forward<Token>(token), subject, std::forward<Args>(args)...);
}

/// `at_hand` says whether its message seems to be there.
template <class Operation, class Token, class Look, class... Args>
auto initiate_receive(Token&& token, const handle& subject, Look at_hand, Args&&... args) {
  if constexpr (awaits<std::decay_t<Token>>) {
    if (context::taking_turn == &subject.engine() && at_hand()) {
      return await_receive<Operation>(std::forward<Token>(token), subject,
                                      std::forward<Args>(args)...);
    }
  }
  return initiate<Operation>(std::forward<Token>(token), subject, std::forward<Args>(args)...);
}

}  // namespace weft::detail
