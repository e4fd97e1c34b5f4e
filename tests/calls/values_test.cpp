#include <string>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/use_awaitable.hpp>

#include "support/engine_test.hpp"

namespace weft::test {

struct stubborn {};

}  // namespace weft::test

template <>
struct weft::pack_traits<weft::test::stubborn> {
  static int to_packed(test::stubborn /*from*/) { throw std::runtime_error{"no"}; }
  static std::optional<test::stubborn> from_packed(int /*from*/) { return {}; }
};

namespace weft::test {
namespace {

pending receive_text(const receiver& from, std::string& text) {
  pending made;
  from.async_receive_value<std::string>(any_tag, made->got,
                                        [made, &text](std::error_code error, std::string got) {
                                          text = std::move(got);
                                          made.completion()(error);
                                        });
  return made;
}

TEST_CASE_FIXTURE(two_engines, "a value of the wrong type fails only its own receive") {
  a.async_send_value(1, 7, pending{}.completion());
  a.async_send_value(2, std::string(mib, 'v'), pending{}.completion());
  std::string text;
  const pending wrong = receive_text(*far, text);
  CHECK((ended(wrong) == pack_errc::wrong_type));
  CHECK(wrong->got.source == b);
  CHECK(finish(receive_text(b, text))->got.tag == 2);
  CHECK(text == std::string(mib, 'v'));
}

asio::awaitable<void> receive_all(peer from, std::size_t count, std::vector<std::string>& into) {
  while (into.size() < count) {
    into.push_back(co_await from.async_receive_value<std::string>(1, asio::use_awaitable));
  }
}

TEST_CASE_FIXTURE(two_engines, "values that share packets arrive whole and in order") {
  std::vector<std::string> sent(400);
  std::vector<std::string> received;
  asio::co_spawn(io, receive_all(b, sent.size(), received), asio::detached);
  for (std::size_t size = 0; size < sent.size(); ++size) {
    sent[size].assign(size, static_cast<char>(size));
    a.async_send_value(1, sent[size], asio::detached);
  }
  until([&] { return received.size() == sent.size(); });
  CHECK(received == sent);
}

TEST_CASE_FIXTURE(two_engines, "a failure to pack goes to the handler, and nothing is sent") {
  const pending sent;
  a.async_send_value(1, stubborn{}, sent.completion());
  CHECK(!sent.done());
  CHECK((ended(sent) == pack_errc::invalid_value));
  CHECK(a.counters().messages_sent == 0);
}

}  // namespace
}  // namespace weft::test
