// Coroutines whose sends and receives can end at once.
#include <array>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/post.hpp>
#include <asio/redirect_error.hpp>
#include <asio/use_awaitable.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

using asio::use_awaitable;

void run_to_the_end(loop& here, asio::awaitable<void> work) {
  bool done = false;
  asio::co_spawn(here.io, std::move(work), [&](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
    done = true;
  });
  here.until([&] { return done; });
}

constexpr std::uint64_t numbers = 3000;

asio::awaitable<void> send_numbers(peer to) {
  for (std::uint64_t number = 0; number < numbers; ++number) {
    if (number % 6 == 5) {
      co_await to.async_send_value(number, number, use_awaitable);
    } else {
      co_await to.async_send(number, asio::buffer(&number, sizeof number), use_awaitable);
    }
  }
}

asio::awaitable<void> receive_numbers_in_each_way(const engine& home, peer from) {
  for (std::uint64_t number = 0; number < numbers; ++number) {
    std::uint64_t got = numbers;
    const auto space = asio::buffer(&got, sizeof got);
    receipt about;
    if (number % 6 == 0) {
      about = co_await from.async_receive(any_tag, space, use_awaitable);
    } else if (number % 6 == 1) {
      about = co_await home.async_receive(any_tag, space, use_awaitable);
    } else if (number % 6 == 2) {
      const std::vector<asio::mutable_buffer> halves{asio::buffer(space, 4), space + 4};
      about = co_await from.async_receive(any_tag, halves, use_awaitable);
    } else if (number % 6 == 3) {
      const message owned = co_await home.async_receive(any_tag, use_awaitable);
      asio::buffer_copy(space, asio::buffer(owned.text()));
      about = {owned.tag(), owned.size(), owned.source()};
    } else if (number % 6 == 4) {
      arrival claimed = co_await from.async_probe(any_tag, use_awaitable);
      about = co_await claimed.async_read(space, use_awaitable);
    } else {
      got = co_await from.async_receive_value<std::uint64_t>(any_tag, about, use_awaitable);
    }
    REQUIRE(got == number);
    REQUIRE(about.tag == number);
    REQUIRE(about.source == from);
  }
}

TEST_CASE_FIXTURE(two_engines, "each kind of awaited receive gets the next message of a flood") {
  SUBCASE("as it arrives") {
    asio::co_spawn(io, send_numbers(a), [](const std::exception_ptr& thrown) { CHECK(!thrown); });
  }
  SUBCASE("when it has been stored") {
    run_to_the_end(*this, send_numbers(a));
    finish(flush(a));
  }
  run_to_the_end(*this, receive_numbers_in_each_way(*far, b));
  CHECK(b.counters().messages_received == numbers);
}

asio::awaitable<std::error_code> error_of(asio::awaitable<receipt> receiving) try {
  co_await std::move(receiving);
  co_return std::error_code{};
} catch (const std::system_error& thrown) {
  co_return thrown.code();
}

asio::awaitable<void> receive_into_too_little(peer from) {
  co_await from.async_receive(0, use_awaitable);
  std::array<char, 2> space{};
  const std::error_code plain =
      co_await error_of(from.async_receive(1, asio::buffer(space), use_awaitable));
  CHECK(plain == errc::message_too_large);
  arrival claimed = co_await from.async_probe(1, use_awaitable);
  const std::error_code read =
      co_await error_of(claimed.async_read(asio::buffer(space), use_awaitable));
  CHECK(read == errc::message_too_large);
}

TEST_CASE_FIXTURE(two_engines, "an awaited receive that is too small throws, and loses nothing") {
  send(a, 0, "");
  send(a, 1, "too long");
  finish(flush(a));
  run_to_the_end(*this, receive_into_too_little(b));
  CHECK(next_text(b) == "too long");
}

asio::awaitable<void> use_each_adapter(peer other) {
  const detail::as_tuple_t<asio::use_awaitable_t<>> as_tuple{use_awaitable};
  std::array<char, 2> space{};
  std::error_code redirected = errc::closed;
  co_await other.async_receive(0, use_awaitable);

  const auto [too_large, about] = co_await other.async_receive(1, asio::buffer(space), as_tuple);
  CHECK(too_large == errc::message_too_large);
  CHECK(about.size == 8);
  const receipt same = co_await other.async_receive(
      1, asio::buffer(space), asio::redirect_error(use_awaitable, redirected));
  CHECK(redirected == errc::message_too_large);
  CHECK(same.size == 8);
  const auto [none, whole] = co_await other.async_receive(1, timeout(1h, as_tuple));
  CHECK(none == success);
  CHECK(whole.text() == "too long");

  co_await other.async_send(2, asio::buffer(space),
                            asio::redirect_error(use_awaitable, redirected));
  CHECK(redirected == success);
  CHECK(std::get<0>(co_await other.async_send(2, asio::buffer(space), as_tuple)) == success);
  const std::error_code late =
      co_await error_of(other.async_receive(3, asio::buffer(space), timeout(1ms, use_awaitable)));
  CHECK(late == aborted);
}

TEST_CASE_FIXTURE(two_engines, "an await that ends at once reports as its token asks") {
  send(a, 0, "");
  send(a, 1, "too long");
  finish(flush(a));
  run_to_the_end(*this, use_each_adapter(b));
  CHECK(b.counters().messages_sent == 2);
}

asio::awaitable<void> send_behind_a_callback(peer to) {
  co_await to.async_send(1, asio::const_buffer{}, use_awaitable);
  const pending earlier = send(to, 1, "");
  co_await to.async_send(1, asio::const_buffer{}, use_awaitable);
  CHECK(earlier.done());

  auto never_awaited = to.async_send(2, asio::const_buffer{}, use_awaitable);
  CHECK(to.counters().messages_sent == 3);
}

TEST_CASE_FIXTURE(two_engines, "a coroutine overtakes no handler, and sends only when it awaits") {
  run_to_the_end(*this, send_behind_a_callback(a));
}

// Each message takes the coroutine longer than a turn may last.
asio::awaitable<void> read_slowly(peer from, asio::io_context& io) {
  co_await from.async_receive(any_tag, use_awaitable);
  bool others_ran = false;
  asio::post(io, [&] { others_ran = true; });
  int read = 0;
  while (!others_ran) {
    co_await from.async_receive(any_tag, use_awaitable);
    ++read;
    const auto until = std::chrono::steady_clock::now() + 200us;
    while (std::chrono::steady_clock::now() < until) {
    }
  }
  CHECK(read <= 20);
}

TEST_CASE_FIXTURE(two_engines, "a coroutine that never has to wait still lets the loop run") {
  run_to_the_end(*this, send_numbers(a));
  finish(flush(a));
  run_to_the_end(*this, read_slowly(b, io));
}

asio::awaitable<void> note_letters(peer from, std::uint64_t tag, int count, std::string& seen) {
  for (char letter = 0; count > 0; --count) {
    co_await from.async_receive(tag, asio::buffer(&letter, 1), use_awaitable);
    seen += letter;
  }
}

TEST_CASE_FIXTURE(two_engines, "coroutines see the messages of one packet in the order sent") {
  std::string seen;
  for (const auto& [tag, count] : {std::pair{1U, 4}, std::pair{2U, 1}}) {
    asio::co_spawn(io, note_letters(b, tag, count, seen), asio::detached);
  }
  io.poll();
  for (const std::string_view letter : {"a", "b", "c", "D", "e"})
    send(a, letter == "D" ? 2 : 1, letter);
  until([&] { return seen.size() == 5; });
  CHECK(seen == "abcDe");
}

}  // namespace
}  // namespace weft::test
