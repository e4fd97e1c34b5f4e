// What a library that builds on weft uses, as calls and jobs do.
#include <array>

#include <asio/bind_cancellation_slot.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

// Sends a question, and completes with the answer.
class ask : public custom_operation {
 public:
  using signature = void(std::error_code, message);

  ask(origin started_on, std::string_view question) noexcept
      : custom_operation{std::move(started_on)}, question_{question} {}

  void begin() final {
    send(subject<peer>(), 1, question_);
    subject<peer>().async_receive(
        2, asio::bind_cancellation_slot(stop_.slot(), [this](std::error_code outcome, message got) {
          answer_ = std::move(got);
          complete(outcome);
        }));
  }
  bool withdraw() final {
    stop_.emit(asio::cancellation_type::terminal);
    return false;
  }
  std::tuple<message> take_results() noexcept { return std::move(answer_); }

 protected:
  ~ask() = default;

 private:
  std::string_view question_;
  asio::cancellation_signal stop_;
  message answer_;
};

TEST_CASE_FIXTURE(two_engines, "a custom operation completes, times out and is cancelled as any") {
  const pending asked;
  async_start<ask>(a, timeout(1h, asked.completion()), std::string_view{"ready?"});
  CHECK(next_text(b) == "ready?");
  SUBCASE("answered") {
    send(b, 2, "yes");
    CHECK(finish(asked)->owned.text() == "yes");
    const pending late;
    async_start<ask>(a, timeout(1ms, late.completion()), std::string_view{"again?"});
    CHECK(ended(late) == aborted);
  }
  SUBCASE("cancelled") {
    asked.cancel();
    CHECK(ended(asked) == aborted);
  }
  SUBCASE("its engine is destroyed") {
    near.reset();
    CHECK(ended(asked) == aborted);
  }
}

// Whoever it is handed to completes it.
class handed_out : public custom_operation {
 public:
  handed_out(origin started_on, custom_operation** to) noexcept
      : custom_operation{std::move(started_on)}, to_{to} {}
  void begin() final { *to_ = this; }

 protected:
  ~handed_out() = default;

 private:
  custom_operation** to_;
};

TEST_CASE_FIXTURE(loop, "completing a custom operation wakes its engine") {
  const engine alone{io.get_executor()};
  custom_operation* started = nullptr;
  const pending waiting;
  async_start<handed_out>(alone, waiting.completion(), &started);
  run_for(10ms);
  started->complete(errc::closed);
  CHECK(ended(waiting) == errc::closed);
}

TEST_CASE("a custom operation that is pending goes with its io_context") {
  const auto kept = std::make_shared<int>();
  {
    two_engines pair;
    async_start<ask>(
        pair.a, [kept](std::error_code /*never*/, const message& /*none*/) {},
        std::string_view{"anyone?"});
    pair.settle();
  }
  CHECK(kept.use_count() == 1);
}

TEST_CASE_FIXTURE(two_engines, "an abort ends both sides' operations, and keeps what had arrived") {
  send(b, 1, "before");
  finish(flush(b));
  const bytes large(mib);
  const std::array ours{send(a, 2, large), receive(a, 2), wait_closed(a)};
  const pending theirs = receive(b, 3);
  CHECK_THROWS_AS(a.abort(success), std::invalid_argument);
  a.abort();
  for (const pending& each : ours)
    CHECK(ended(each) == std::make_error_code(std::errc::connection_aborted));
  CHECK(next_text(a, 1) == "before");
  if (tells_of_refusal()) CHECK(ended(theirs) == errc::peer_lost);
}

TEST_CASE("a channel can be reserved for as long as the budget has room") {
  two_engines pair{{.peer_budget_bytes = 100 * kib}};
  CHECK(pair.b.channel(1).reserve_channel());
  CHECK(pair.b.channel(1).reserve_channel());
  CHECK_FALSE(pair.b.channel(2).reserve_channel());
  CHECK(pair.ended(send(pair.a.channel(2), 1, "refused")) == errc::budget_exhausted);
  CHECK(pair.ended(send(pair.a.channel(1), 1, "taken")) == success);
  CHECK(pair.b.engine_options().peer_budget_bytes == 100 * kib);
}

TEST_CASE_FIXTURE(two_engines, "a listener with a secret of its own admits only who knows it") {
  const listener guarded = far->listen(fresh_address(), "sesame");
  CHECK(ended(connect(*near, guarded.address())) == errc::authentication_failed);
  const pending knowing;
  near->async_connect(guarded.address(), "sesame", knowing.completion());
  CHECK(ended(knowing) == success);
}

TEST_CASE_FIXTURE(two_engines, "a reference to an engine works until that is destroyed") {
  const engine_ref reference = *near;  // NOLINT(cppcoreguidelines-slicing): that is its use
  const peer self = reference.connect_to_self();
  send(self, 1, "to myself");
  CHECK(next_text(reference) == "to myself");
  near.reset();
  CHECK(ended(receive(reference, 1)) == aborted);
  CHECK_THROWS_AS(static_cast<void>(reference.connect_to_self()), std::system_error);
  CHECK_THROWS_AS(static_cast<void>(reference.listen(fresh_address())), std::system_error);
}

}  // namespace
}  // namespace weft::test
