// A small ping-pong, with each kind of completion token.
#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <utility>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/cancellation_signal.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/version.hpp>

#if ASIO_VERSION >= 102300
#include <asio/deferred.hpp>
using asio::deferred;
#else
#include <asio/experimental/deferred.hpp>
using asio::experimental::deferred;
#endif

#include "cases.hpp"
#include "cli/window.hpp"
#include "race.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

// Even steps send and odd ones receive, so the follower starts with step 1. `start` is given the
// operation, to call with a token, and the completion token or handler of the chain.
struct rally {
  peer other;
  std::uint64_t step;
  std::uint64_t end;
  std::uint64_t ball = 0;
  asio::cancellation_signal signal{};

  template <class Token>
  auto send(Token&& token) {
    return other.async_send(1, asio::buffer(&ball, sizeof ball), std::forward<Token>(token));
  }
  template <class Token>
  auto receive(Token&& token) {
    return other.async_receive(1, asio::buffer(&ball, sizeof ball), std::forward<Token>(token));
  }
};

template <class Start>
asio::awaitable<void> rally_awaiting(const side& here, std::uint64_t first, std::uint64_t rounds,
                                     Start start) {
  rally game{here.other, first, first + (2 * rounds)};
  const auto send = [&](auto&& token) { return game.send(std::forward<decltype(token)>(token)); };
  const auto receive = [&](auto&& token) {
    return game.receive(std::forward<decltype(token)>(token));
  };
  for (; game.step < game.end; ++game.step) {
    if (game.step % 2 == 0) {
      co_await start(game, send, use_awaitable);
    } else {
      co_await start(game, receive, use_awaitable);
    }
  }
}

template <class Start, class Done>
struct rally_callback {
  void operator()(std::error_code error, const auto&... /*receipt*/) {
    if (error || game->step == game->end) return done(error);
    rally& going = *game;
    const Start next = start;
    if (going.step++ % 2 == 0) {
      next(
          going, [&](auto&& token) { return going.send(std::forward<decltype(token)>(token)); },
          std::move(*this));
    } else {
      next(
          going, [&](auto&& token) { return going.receive(std::forward<decltype(token)>(token)); },
          std::move(*this));
    }
  }

  rally* game;
  Start start;
  Done done;
};

template <class Start>
asio::awaitable<void> rally_calling_back(const side& here, std::uint64_t first,
                                         std::uint64_t rounds, Start start) {
  rally game{here.other, first, first + (2 * rounds)};
  co_await all_at_once(0, 1, [&]<class Done>(std::size_t /*only*/, Done done) {
    rally_callback<Start, Done>{&game, start, std::move(done)}(std::error_code{});
  });
}

template <class Start>
trial awaiting(Start start) {
  return {[=](const side& here, std::uint64_t n) { return rally_awaiting(here, 0, n, start); },
          [=](const side& here, std::uint64_t n) { return rally_awaiting(here, 1, n, start); }, 2};
}

template <class Start>
trial calling_back(Start start) {
  return {[=](const side& here, std::uint64_t n) { return rally_calling_back(here, 0, n, start); },
          [=](const side& here, std::uint64_t n) { return rally_calling_back(here, 1, n, start); },
          2};
}

}  // namespace

void time_tokens(const std::string& transport) {
  const auto plainly = [](rally& /*game*/, auto operation, auto token) {
    return operation(std::move(token));
  };
  const auto deferring = [](rally& /*game*/, auto operation, auto token) {
    return operation(deferred)(std::move(token));
  };
  const auto with_timeout = [](rally& /*game*/, auto operation, auto token) {
    return operation(timeout(std::chrono::seconds{10}, std::move(token)));
  };
  const auto with_slot = [](rally& game, auto operation, auto token) {
    return operation(asio::bind_cancellation_slot(game.signal.slot(), std::move(token)));
  };
  const auto as_a_tuple = [](rally& /*game*/, auto operation, auto token) {
    return operation(detail::as_tuple_t<decltype(token)>{std::move(token)});
  };
  constexpr std::array names{"use_awaitable", "with a timeout", "as_tuple",
                             "callbacks",     "deferred",       "with a cancellation slot"};
  const std::vector<double> seconds =
      race(transport,
           {awaiting(plainly), awaiting(with_timeout), awaiting(as_a_tuple), calling_back(plainly),
            calling_back(deferring), calling_back(with_slot)},
           {.wait = wait_mode::adaptive});
  for (std::size_t index = 0; index < names.size(); ++index) {
    report_beside(names.at(index), seconds[index], seconds.front(), 1.15);
  }
}

}  // namespace weft::tool
