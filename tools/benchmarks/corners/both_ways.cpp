// A round trip whose send and receive are joined by `&&`, which passes them through the loop.
#include <asio/experimental/awaitable_operators.hpp>
#include <asio/post.hpp>
#include <asio/use_awaitable.hpp>

#include "cases.hpp"
#include "race.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;
using asio::experimental::awaitable_operators::operator&&;

asio::awaitable<void> echo_words(const side& here, std::uint64_t rounds) {
  for (std::uint64_t word = 0; rounds > 0; --rounds) {
    co_await here.other.async_receive(1, asio::buffer(&word, sizeof word), use_awaitable);
    co_await here.other.async_send(1, asio::buffer(&word, sizeof word), use_awaitable);
  }
}

template <bool Joined>
asio::awaitable<void> ask(const side& here, std::uint64_t rounds) {
  const peer& other = here.other;
  for (std::uint64_t answer = 0; rounds > 0; --rounds) {
    auto receiving = other.async_receive(1, asio::buffer(&answer, sizeof answer), use_awaitable);
    auto sending = other.async_send(1, asio::buffer(&rounds, sizeof rounds), use_awaitable);
    if constexpr (Joined) {
      co_await (std::move(receiving) && std::move(sending));
    } else {
      co_await std::move(sending);
      co_await std::move(receiving);
    }
  }
}

// On a loop that has sockets to look at, as any with an engine has, but no engine that polls.
double time_posts() {
  constexpr int rounds = 100'000;
  const auto post_both = [](asio::io_context& io) -> asio::awaitable<void> {
    for (int left = rounds; left > 0; --left)
      co_await (asio::post(io, use_awaitable) && asio::post(io, use_awaitable));
  };
  host idle;
  std::chrono::duration<double> fastest = std::chrono::hours{1};
  for (int repeat = 0; repeat < 5; ++repeat) {
    const auto began = std::chrono::steady_clock::now();
    idle.run(post_both(idle.io));
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - began);
  }
  return fastest.count() / rounds;
}

}  // namespace

void time_both_ways(const std::string& transport) {
  const std::vector<double> seconds =
      race(transport, {{ask<false>, echo_words}, {ask<true>, echo_words}},
           {.wait = wait_mode::adaptive});
  const double posts = time_posts();
  report("send, then receive", shown_time(seconds[0]));
  report("Asio's post && post", shown_time(posts));
  const double limit = posts + (transport == "shm" ? 0 : seconds[0]) + 0.5e-6;
  report("receive && send", shown_time(seconds[1]), "up to " + shown_time(limit),
         seconds[1] <= limit);
}

}  // namespace weft::tool
