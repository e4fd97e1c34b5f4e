#include <atomic>
#include <future>
#include <thread>

#include <asio/bind_executor.hpp>
#include <asio/post.hpp>
#include <asio/use_future.hpp>

#include "service.hpp"
#include "support/tokens.hpp"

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

TEST_CASE_FIXTURE(service,
                  "a deferred call keeps its request, and leaves only when it is started") {
  auto later = client.async_call(echo, std::string(kib, 'r'), deferred);
  CHECK(reply_to(call(client, echo, "first")) == "first");
  CHECK(b.counters().messages_received == 1);
  auto reply = std::move(later)(asio::use_future);
  until([&] { return reply.wait_for(0s) == std::future_status::ready; });
  CHECK(reply.get() == std::string(kib, 'r'));
}

TEST_CASE_FIXTURE(service, "a call starts, completes and is cancelled on its handler's executor") {
  asio::io_context elsewhere;
  asio::cancellation_signal signal;
  std::atomic<int> done = 0;
  const auto expect_there = [&](std::error_code expected, const std::string& text) {
    return asio::bind_executor(
        elsewhere, [&, expected, text](std::error_code error, const std::string& reply) {
          CHECK(elsewhere.get_executor().running_in_this_thread());
          CHECK(error == expected);
          CHECK(reply == text);
          ++done;
        });
  };
  asio::post(elsewhere, [&] {
    client.async_call(
        hang, "",
        asio::bind_cancellation_slot(signal.slot(), expect_there(call_errc::cancelled, "")));
    client.async_call(echo, "there", expect_there(success, "there"));
  });
  const std::jthread runner{[&] { elsewhere.run(); }};
  until([&] { return done == 1 && started == 1; });
  asio::post(elsewhere, [&] { signal.emit(asio::cancellation_type::terminal); });
  until([&] { return done == 2 && cancelled == 1; });
}

TEST_CASE("a killed client's handlers are cancelled, and the other clients are served on") {
  remote doomed{[](remote::stage& on) {
    for (int n = 0; n < 3; ++n) call(caller{on.other}, hang, "");
    remote::idle(on);
  }};
  service on{{.running_limit = 3}, impatient()};
  const pending serving;
  on.server.async_serve(on.finish(connect(*on.far, doomed.address()))->connected,
                        serving.completion());
  on.until([&] { return on.started == 3; });
  const pending_call behind = call(on.client, echo, "next");
  on.settle();
  CHECK_FALSE(behind.done());

  doomed.kill();
  CHECK(on.ended(serving) == errc::peer_lost);
  CHECK(on.cancelled == 3);
  CHECK(on.reply_to(behind) == "next");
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
