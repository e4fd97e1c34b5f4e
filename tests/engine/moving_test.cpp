// Assigning to a handle ends what it held, as destroying it would, and empties the source.
// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

// As an algorithm might, where the compiler does not see it.
template <class Handle>
void move_onto_itself(Handle& only) {
  Handle& same = only;
  only = std::move(same);
}

TEST_CASE_FIXTURE(two_engines,
                  "assigning an arrival puts its message back, and empties the source") {
  send(a, 1, "old");
  send(a, 2, "new");
  arrival target = std::move(finish(probe(b, 1))->probed);
  arrival source = std::move(finish(probe(b, 2))->probed);
  target = std::move(source);

  REQUIRE_FALSE(source.unread());
  CHECK((source.tag() == 0 && source.size() == 0 && !source.source()));
  CHECK_THROWS_AS(read(source), std::logic_error);
  CHECK(next_text(b) == "old");

  move_onto_itself(target);
  arrival last{std::move(target)};
  CHECK((target.tag() == 0 && target.size() == 0 && !target.unread()));
  CHECK((last.tag() == 2 && last.source() == b));
  CHECK(finish(read(last))->owned.text() == "new");
}

TEST_CASE_FIXTURE(two_engines, "assigning a message empties the source") {
  send(a, 1, "old");
  send(a, 2, "new");
  message target = std::move(finish(receive(b, 1))->owned);
  message source = std::move(finish(receive(b, 2))->owned);
  target = std::move(source);
  move_onto_itself(target);
  CHECK((source.tag() == 0 && source.size() == 0 && source.bytes().empty() && !source.source()));
  CHECK((target.tag() == 2 && target.text() == "new" && target.source() == b));
}

TEST_CASE_FIXTURE(two_engines, "assigning a listener closes it, and empties the source") {
  const pending at_the_old = accept(port);
  listener source = far->listen(fresh_address());
  port = std::move(source);
  move_onto_itself(port);
  CHECK(ended(at_the_old) == aborted);
  CHECK(source.address().empty());
  CHECK_THROWS_AS(accept(source), std::logic_error);
  CHECK(ended(connect(*near, port.address())) == success);
}

TEST_CASE_FIXTURE(two_engines, "assigning a grant revokes it, and empties the source") {
  const region lent = far->allocate(8);
  grant target = lent.grant(b, access::write);
  grant source = lent.grant(b, access::write);
  const remote_handle old = target.handle();
  target = std::move(source);
  move_onto_itself(target);
  CHECK((source.handle() == remote_handle{}));
  CHECK_THROWS_AS(revoke(source), std::logic_error);
  CHECK(ended(write(a, old, extent{0, 1}, {asio::buffer("x", 1)})) == errc::revoked);
  CHECK(ended(write(a, target.handle(), extent{0, 1}, {asio::buffer("x", 1)})) == success);
}

TEST_CASE_FIXTURE(two_engines, "assigning a region releases it, and empties the source") {
  region target = far->allocate(1);
  region source = far->allocate(2);
  target = std::move(source);
  move_onto_itself(target);
  CHECK((source.size() == 0 && target.size() == 2));
  CHECK_THROWS_AS(release(source), std::logic_error);
  CHECK(far->leaks().listed.size() == 1);
}

TEST_CASE_FIXTURE(two_engines,
                  "assigning an engine cancels its operations, and empties the source") {
  engine target{io.get_executor()};
  const pending of_the_old = receive(target, any_tag);
  target = std::move(*far);
  move_onto_itself(target);
  CHECK(ended(of_the_old) == aborted);
  CHECK_THROWS_AS(receive(*far, any_tag), std::logic_error);
  send(a, 1, "kept");
  CHECK(next_text(target) == "kept");
}

TEST_CASE_FIXTURE(two_engines, "assigning a peer or a caller lets go, and empties the source") {
  peer target = finish(connect(*near, port.address()))->connected;
  const pending old_one_closed = wait_closed(finish(accept(port))->connected);
  caller calling{target};
  caller source{a};
  target = std::move(a);
  calling = std::move(source);
  move_onto_itself(target);
  move_onto_itself(calling);
  CHECK(ended(old_one_closed) == success);
  CHECK((!a && !source.server() && target && calling.server() == target));
}

TEST_CASE_FIXTURE(two_engines, "assigning a job empties the source") {
  job target{0, {a}, {"self"}};
  job source{1, {a, b}, {"tcp", "self"}};
  target = std::move(source);
  move_onto_itself(target);
  CHECK((source.rank() == 0 && source.size() == 0));
  REQUIRE(target.size() == 2);
  CHECK((target.rank() == 1 && target[1] == b && target.transport_to(1) == "self"));
}

}  // namespace
}  // namespace weft::test
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
