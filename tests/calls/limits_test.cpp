#include "service.hpp"

namespace weft::test {
namespace {

TEST_CASE("a cancel gets through a flood while the server is at its limit") {
  service on{{.running_limit = 2}, {.channel_window_bytes = 64 * kib}};
  std::deque<pending_call> flood;
  for (std::size_t n = 0; n < 2 * call_window; ++n) {
    flood.push_back(call(on.client, hang, std::string(kib, 'x')));
  }
  on.until([&] { return on.b.counters().messages_received == call_window; });
  CHECK(on.started == 2);
  flood.front().cancel();
  on.until([&] { return on.started == 3; });
  CHECK(on.cancelled == 1);

  on.serving.cancel();
  CHECK(on.ended(on.serving) == aborted);
  CHECK(on.ended(flood[1]) == call_errc::interrupted);
  CHECK(on.ended(flood[9]) == call_errc::not_served);
}

TEST_CASE("a client that never reads its replies costs a bounded amount and starves nobody") {
  service on{{.running_limit = 2, .peer_running_limit = 2}};
  const peer deaf = on.another_client().channel(default_call_channel);
  pack_buffer request;
  request.pack(download.id, "");
  pending last;
  for (std::uint64_t id = 1; id <= 4 * call_window; ++id) {
    last = send(deaf, std::uint64_t{1} << 56 | id, request.bytes());
  }
  on.finish(last);
  on.until([&] { return on.far->counters().messages_received > call_window; });
  CHECK(on.reply_to(call(on.client, echo, "served")) == "served");
  CHECK(on.started == 2);
  CHECK(on.far->counters().messages_received == call_window + 2);
}

// Each empty string is a byte on the wire, and 32 or more in memory.
using strings_method = method<std::vector<std::string>, std::vector<std::string>>;
constexpr strings_method hoard{6};

pending call_with_strings(const caller& by, std::size_t count) {
  pending made;
  by.async_call(hoard, std::vector<std::string>(count),
                [made](std::error_code error, const auto& /*reply*/) { made.completion()(error); });
  return made;
}

TEST_CASE("a request that would unpack to too much is refused before its handler runs") {
  service on;
  on.server.handle(hoard, [&](auto request) -> asio::awaitable<std::vector<std::string>> {
    ++on.started;
    co_return std::vector<std::string>(request.size() / 1000);
  });
  CHECK(on.ended(call_with_strings(on.client, 5'000'000)) == call_errc::request_too_large);
  CHECK(on.started == 0);
  CHECK(on.ended(call_with_strings(on.client, 500'000)) == success);
}

TEST_CASE("a peer whose running requests hold its share waits, and others do not") {
  service on{{.unpacked_limit_bytes = 4 * mib}};
  asio::steady_timer gate{on.io, 1h};
  on.server.handle(hoard, [&](auto /*held*/) -> asio::awaitable<std::vector<std::string>> {
    ++on.started;
    std::error_code opened;
    co_await gate.async_wait(asio::redirect_error(asio::use_awaitable, opened));
    co_return std::vector<std::string>{};
  });
  std::vector<pending> calls(10);
  for (pending& each : calls) each = call_with_strings(on.client, 3 * mib / sizeof(std::string));
  on.until([&] { return on.started >= 2; });
  CHECK(on.reply_to(call(caller{on.another_client()}, echo, "served")) == "served");
  on.settle();
  CHECK(on.started == 2);
  gate.expires_after(0s);
  for (const pending& each : calls) CHECK(on.ended(each) == success);
}

TEST_CASE("a reply or a typed message that would unpack to too much is an error") {
  service on{{}, {.unpacked_limit_bytes = mib}};
  on.server.handle(
      hoard, [](auto request) -> asio::awaitable<std::vector<std::string>> { co_return request; });
  CHECK(on.ended(call_with_strings(on.client, 100'000)) == call_errc::reply_too_large);

  const pending got;
  on.a.async_send_value(1, std::vector<std::string>(100'000), pending{}.completion());
  on.b.async_receive_value<std::vector<std::string>>(
      1, [got](std::error_code error, const auto& /*value*/) { got.completion()(error); });
  CHECK((on.ended(got) == pack_errc::over_budget));
}

TEST_CASE("a caller with no room for the answer fails before the handler runs") {
  service on;
  engine cramped{on.io.get_executor(), {.peer_budget_bytes = 64 * kib}};
  const caller client{on.finish(connect(cramped, on.port.address()))->connected};
  on.server.async_serve(on.finish(accept(on.port))->connected, pending{}.completion());
  CHECK(on.ended(call(client, download, "")) == errc::budget_exhausted);
  CHECK(on.started == 0);
}

TEST_CASE("calls cancelled at random each complete once, and leave nothing behind") {
  const unsigned seed = std::random_device{}();
  CAPTURE(seed);
  std::mt19937 random{seed};
  service on{{.running_limit = 4}};
  const std::string bulk(400 * kib, 'x');
  const std::array sizes{std::size_t{8}, 20 * kib, bulk.size()};
  std::vector<pending_call> calls;
  for (int n = 0; n < 600; ++n) {
    const std::size_t size = sizes.at(random() % sizes.size());
    calls.push_back(random() % 2 == 0 ? call(on.client, echo, bulk.substr(0, size))
                                      : call(on.client, upload, "read", asio::buffer(bulk, size)));
    if (random() % 2 == 0) on.io.poll_one();
    calls[calls.size() - 1 - (random() % std::min<std::size_t>(calls.size(), 8))].cancel();
  }
  for (const pending_call& each : calls) {
    const std::error_code error = on.ended(each);
    CHECK((!error || error == aborted || error == call_errc::cancelled));
    CHECK(each->completions == 1);
  }
  CHECK(on.reply_to(call(on.client, echo, "still")) == "still");
  on.until([&] { return on.a.counters().unread_bytes + on.b.counters().unread_bytes == 0; });
}

}  // namespace
}  // namespace weft::test
