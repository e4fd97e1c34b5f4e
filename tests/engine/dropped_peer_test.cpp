// What a sender was told has arrived stays receivable, handle or no handle.
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

struct server_of_passing_clients : loop {
  explicit server_of_passing_clients(options chosen = {})
      : server{io.get_executor(), logged(std::move(chosen))} {}

  options logged(options chosen) {
    chosen.log = [this](std::string_view line) { log += std::string{line} + '\n'; };
    return chosen;
  }

  // A client that sends and closes. The server keeps no handle to it.
  void visit(std::size_t channel, std::uint64_t count, std::size_t size) {
    const peer dialled = finish(connect(clients, port.address()))->connected.channel(channel);
    const peer accepted = finish(accept(port))->connected;
    for (std::uint64_t tag = 0; tag < count; ++tag) finish(send(dialled, tag, pattern(size, tag)));
    finish(close(dialled));
    finish(wait_closed(accepted));
  }

  std::string log;
  engine clients{io.get_executor()};
  engine server;
  listener port = server.listen(fresh_address());
};

TEST_CASE("a receive for any peer gets every message of a peer whose handle was dropped") {
  server_of_passing_clients on;
  on.visit(0, 1000, 100);
  on.run_for(10ms);
  REQUIRE(on.server.counters().unread_bytes > 0);
  for (std::uint64_t tag = 0; tag < 1000; ++tag) {
    const pending got = on.finish(receive(on.server, any_tag));
    REQUIRE(got->owned.tag() == tag);
    REQUIRE(holds(got->owned.bytes(), tag));
  }
  on.until([&] { return on.server.counters().budget_bytes_promised == 0; });
  CHECK(on.server.counters().messages_evicted == 0);
}

TEST_CASE("the budget evicts only what no receive for any peer has ever asked for, and says so") {
  server_of_passing_clients on{{.receive_budget_bytes = mib}};
  constexpr std::size_t wanted = 1;
  constexpr std::size_t unwanted = 2;
  std::error_code error;
  CHECK_FALSE(on.server.channel(wanted).try_receive(any_tag, asio::mutable_buffer{}, error));

  on.visit(wanted, 3, 10 * kib);
  on.visit(unwanted, 3, 10 * kib);
  on.run_for(10ms);
  CHECK(on.server.counters().messages_evicted == 0);

  for (int visits = 0; visits < 60; ++visits) on.visit(unwanted, 3, 10 * kib);
  const std::uint64_t evicted = on.server.counters().messages_evicted;
  CHECK(evicted > 0);
  CHECK(evicted < 3 * 60);
  CHECK(on.log.contains("3 unread messages evicted"));
  for (std::uint64_t tag = 0; tag < 3; ++tag) {
    CHECK(holds(on.finish(receive(on.server.channel(wanted), tag))->owned.bytes(), tag));
  }
}

}  // namespace
}  // namespace weft::test
