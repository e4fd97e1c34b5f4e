#include <future>

#include <asio/use_future.hpp>

#include "service.hpp"

namespace weft::test {
namespace {

TEST_CASE_FIXTURE(service, "replies find their calls, with more in flight than the window") {
  const pending_call slow = call(client, hang, "");
  const auto text_of = [](std::size_t n) { return std::string(n % 97 == 1 ? 300 * kib : n, 'x'); };
  std::deque<pending_call> calls;
  for (std::size_t n = 0; n < 3 * call_window; ++n)
    calls.push_back(call(caller{a}, echo, text_of(n)));
  CHECK(std::ranges::none_of(calls, &pending::done));
  for (std::size_t n = 0; n < calls.size(); ++n) CHECK(reply_to(calls[n]) == text_of(n));
  CHECK(!slow.done());
}

TEST_CASE_FIXTURE(service, "a failure reaches the caller, and an exception's text stays text") {
  const pending_call thrown = call(client, fail, "{} \x1b[2J");
  CHECK(ended(thrown) == call_errc::handler_failed);
  CHECK(*thrown.text == "{} \\x1b[2J");
  CHECK(outcome_of(thrown->error) == call_outcome::failed);
  CHECK(ended(call(client, text_method{99}, "")) == call_errc::unknown_method);
  CHECK(ended(call(client, echo, std::string(17 * mib, 'x'))) == call_errc::request_too_large);

  const pending mistyped;
  client.async_call(method<int, void>{echo.id}, 7, mistyped.completion());
  CHECK(ended(mistyped) == call_errc::bad_request);
  CHECK(outcome_of(mistyped->error) == call_outcome::refused);
  const pending unexpected;
  client.async_call(method<std::string, void>{echo.id}, "", unexpected.completion());
  CHECK(ended(unexpected) == call_errc::bad_reply);
}

TEST_CASE_FIXTURE(service, "a body moves only if its handler reads it") {
  const std::string body(2 * mib, 'b');
  CHECK(reply_to(call(client, upload, "refuse", asio::buffer(body))) == "2097152");
  CHECK(b.counters().bytes_received < kib);
  for (const std::size_t size : {std::size_t{0}, kib, body.size()}) {
    CHECK(reply_to(call(client, upload, "read", asio::buffer(body, size))) == body.substr(0, size));
  }
}

TEST_CASE_FIXTURE(service, "errors tell a call that was never sent from one of unknown outcome") {
  const pending_call unsent = call(client, hang, "");  // The channel has no credit yet.
  unsent.cancel();
  CHECK(ended(unsent) == aborted);
  reply_to(call(client, echo, ""));
  CHECK(started == 0);

  CHECK(ended(call(client, hang, "", {}, 1ms)) == call_errc::cancelled);
  until([&] { return cancelled == 1; });

  const pending_call cut_off = call(client, hang, "");
  until([&] { return started == 2; });
  close(b);
  CHECK(outcome_of(ended(cut_off)) == call_outcome::unknown);
  CHECK(outcome_of(ended(call(client, echo, ""))) == call_outcome::never_sent);
  CHECK(ended(serving) == success);
  CHECK(cancelled == 2);
}

TEST_CASE_FIXTURE(service,
                  "late replies leave nothing behind, and an idle client lets run return") {
  reply_to(call(client, echo, ""));
  for (const text_method called : {echo, download}) {
    const pending_call late = call(client, called, "");
    late.cancel();
    CHECK(ended(late) == call_errc::cancelled);
  }
  settle();
  until([&] { return a.counters().unread_bytes == 0; });
  CHECK(a.counters().bytes_received < kib);
  client = {};
  a = {};
  CHECK(ended(serving) == success);
  port = {};
  io.run();
  CHECK(near->counters().peers == 0);
}

TEST_CASE_FIXTURE(service, "a call completes a future") {
  auto reply = client.async_call(echo, "hello", asio::use_future);
  until([&] { return reply.wait_for(0s) == std::future_status::ready; });
  CHECK(reply.get() == "hello");
}

TEST_CASE_FIXTURE(service, "destroying the engines ends calls and handlers") {
  const pending_call waiting = call(client, hang, "");
  until([&] { return started == 1; });
  near.reset();
  far.reset();
  CHECK(ended(waiting) == call_errc::cancelled);
  CHECK(ended(serving) == aborted);
  CHECK(cancelled == 1);
}

TEST_CASE("destroying the io_context frees the completion handlers") {
  std::weak_ptr<outcome> of_call;
  std::weak_ptr<outcome> of_server;
  {
    service on;
    of_call = call(on.client, hang, "").completion().state;
    of_server = on.serving.completion().state;
    on.reply_to(call(on.client, echo, ""));
  }
  CHECK(of_call.expired());
  CHECK(of_server.expired());
}

}  // namespace
}  // namespace weft::test
