// A job of one, whose only peer is itself.
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

struct lone_rank : loop {
  /// Starts a join, whose job lands in `joined`.
  pending join(const join_options& chosen = {}) {
    const pending started;
    async_join(*home, chosen,
               [this, handler = started.completion()](std::error_code error, job got) {
                 joined = std::move(got);
                 handler(error);
               });
    return started;
  }

  peer self() {
    finish(join());
    return joined[0];
  }

  std::optional<engine> home{std::in_place, io.get_executor(), impatient()};
  job joined;
};

TEST_CASE_FIXTURE(lone_rank, "with no launcher, a process is rank 0 of a job of one") {
  const pending joining = join();
  CHECK_FALSE(joining.done());
  CHECK(ended(joining) == success);
  CHECK(joined.rank() == 0);
  CHECK(joined.size() == 1);
  CHECK(joined.transport_to(0) == "self");
  CHECK(joined.rank_of(joined[0].channel(3)) == 0);
  CHECK_FALSE(joined.rank_of(peer{}));
  CHECK_THROWS_WITH_AS(static_cast<void>(joined[1]), "weft: a job of 1 has no rank 1",
                       std::out_of_range);
}

TEST_CASE_FIXTURE(lone_rank, "a rank receives what it sends to itself, at every size") {
  const peer me = self();
  for (const std::size_t size : {0UL, 1UL, 16 * kib, 16 * kib + 1, 64 * kib, 10 * mib}) {
    const bytes sent = pattern(size, size);
    bytes space(size);
    const pending sending = send(me, size, sent);
    const pending receiving = finish(receive(*home, any_tag, space));
    CHECK(ended(sending) == success);
    CHECK(receiving->got.tag == size);
    CHECK(receiving->got.source == me);
    CHECK(space == sent);
  }
  CHECK(ended(flush(me)) == success);
}

TEST_CASE_FIXTURE(lone_rank, "what a handler sends to oneself arrives with no other traffic") {
  const peer me = self();
  const pending receiving = receive(me, 2);
  me.async_send(1, asio::const_buffer{}, [&](std::error_code /*none*/) { send(me, 2, "again"); });
  CHECK(ended(receiving) == success);
}

TEST_CASE_FIXTURE(lone_rank, "a flood to oneself waits for credit, and keeps its order") {
  const peer me = self().channel(7);
  const bytes sent = pattern(16 * kib, 1);
  constexpr std::uint64_t count = 2000;  // Twice the channel's window.
  for (std::uint64_t tag = 0; tag < count; ++tag) send(me, tag, sent);
  for (std::uint64_t tag = 0; tag < count; ++tag) {
    REQUIRE(finish(receive(me, any_tag))->owned.tag() == tag);
  }
}

TEST_CASE_FIXTURE(lone_rank, "the peer to oneself outlasts the peer timeout, and closes") {
  const peer me = self();
  run_for(3 * limit{short_timeout} / 2);
  finish(send(me, 1, "last"));
  CHECK(ended(close(me)) == success);
  CHECK(next_text(me) == "last");
  CHECK(ended(receive(me, any_tag)) == eof);
}

TEST_CASE_FIXTURE(lone_rank, "dropping the job lets the loop end") {
  finish(send(self(), 1, "never read"));
  joined = {};
  io.restart();
  io.run();
  CHECK(home->counters().peers == 0);
}

TEST_CASE_FIXTURE(lone_rank, "a senseless option is refused by name, even in a job of one") {
  const auto refusal = [this](const join_options& chosen) {
    const std::error_code error = ended(join(chosen));
    CHECK((error == join_errc::bad_option));
    CHECK(joined.size() == 0);
    return error.message();
  };
  CHECK(refusal({.interface = "no-such0"}).contains("lo (127.0.0.1/8)"));
  CHECK(refusal({.transport = "pigeon"}).contains("\"pigeon\""));
  CHECK(refusal({.transport = "shm", .use_ring = false}).contains("ring"));
  CHECK(refusal({.timeout = 0s}).contains("timeout"));
  CHECK(ended(join({.transport = " UDP://", .interface = "127.0.0.0/8"})) == success);
}

}  // namespace
}  // namespace weft::test
