// Calls, each of which must run at most once, and only if its outcome allows that.
#include <utility>

#include "breach.hpp"
#include "support/pattern.hpp"
#include "traffic.hpp"

namespace weft::soak {
namespace {

// A call's number, and the pattern of that. The reply is as long, with the pattern of the next.
using numbered_bytes = std::pair<std::uint32_t, test::bytes>;
constexpr method<numbered_bytes, test::bytes> next_pattern{1};
// Pack buffers are kept at their largest size, so larger calls would take long to warm up.
constexpr std::size_t largest_call_bytes = 128 * test::kib;

asio::awaitable<test::bytes> answer(conversation& talk, numbered_bytes request) {
  if (talk.home.random.one_in(4)) {
    co_await sleep_for(talk.home.random.up_to(std::chrono::milliseconds{10}));
  }
  co_return test::pattern(request.second.size(), request.first + 1);
}

// The server would turn an exception into a reply, which a cancelled call never reads.
task check_request(conversation& talk, std::uint32_t number, bool intact) {
  if (!intact) throw breach{"the request of call {} arrived damaged", number};
  talk.theirs.calls.mark(number, fate::delivered);
  co_return;
}

bool cut_off(const conversation& talk, std::error_code error) {
  if (error == call_errc::reply_lost) return talk.book.closing || talk.other_was_killed();
  return (error == call_errc::interrupted || error == call_errc::not_served) && talk.book.closing;
}

}  // namespace

task serve_calls(conversation& talk) {
  task_group checks{talk.other.get_executor()};
  call_server server;
  server.handle(next_pattern, [&](numbered_bytes request) {
    checks.spawn(check_request(talk, request.first, test::holds(request.second, request.first)));
    return answer(talk, std::move(request));
  });
  attempt serving = talk.begin("serving calls");
  serving.allow_any_time();
  co_await server.async_serve(talk.other, serving.token());
  if (serving.error) talk.expect_ending(serving);
  co_await checks.join();
}

task make_calls(conversation& talk) {
  const caller remote{talk.other};
  stream_ledger& calls = talk.mine.calls;
  for (;;) {
    if (talk.home.random.one_in(4)) co_await talk.rest();
    const std::uint32_t number = calls.start();
    const std::size_t size = talk.home.random.of_any_magnitude(largest_call_bytes);
    const numbered_bytes request{number, test::pattern(size, number)};
    attempt calling = talk.begin("a call", 4);
    const test::bytes reply = co_await remote.async_call(next_pattern, request, calling.token());

    if (outcome_of(calling.error) == call_outcome::never_sent) calls.mark(number, fate::never_sent);
    if (!calling.error) {
      if (reply.size() != size || !test::holds(reply, number + 1)) {
        throw breach{"{} got a wrong reply", calling.description()};
      }
      talk.count(event::call_replied);
    } else if (calling.aborted() ||
               (calling.cancelled() && calling.error == call_errc::cancelled)) {
      talk.count(event::call_cancelled);
    } else if (cut_off(talk, calling.error)) {
      co_return;
    } else {
      co_return talk.expect_ending(calling);
    }
  }
}

}  // namespace weft::soak
