#include "support/engine_test.hpp"

namespace weft::test {
namespace {

std::error_code listen_error(engine& local, const std::string& address) {
  try {
    static_cast<void>(local.listen(address));
  } catch (const std::system_error& failure) {
    return failure.code();
  }
  return {};
}

const bool over_ip = transport_under_test() != "shm";

std::string at_host(const std::string& host) { return transport_under_test() + "://" + host; }

TEST_CASE("connecting before the server exists is refused, and works after" *
          doctest::skip(!tells_of_refusal())) {
  loop here;
  const engine client{here.io.get_executor()};
  engine server{here.io.get_executor(), options{}};
  const std::string address = server.listen(fresh_address()).address();
  CHECK(here.ended(connect(client, address)) == errc::connection_refused);
  const listener port = server.listen(address);
  CHECK(here.ended(connect(client, address)) == success);
}

TEST_CASE("where nothing tells of a refusal, connecting times out, and works after" *
          doctest::skip(tells_of_refusal())) {
  loop here;
  const engine client{here.io.get_executor(), impatient()};
  engine server{here.io.get_executor(), options{}};
  const std::string address = server.listen(fresh_address()).address();
  CHECK(here.ended(connect(client, address)) == errc::connect_timed_out);
  const listener port = server.listen(address);
  CHECK(here.ended(connect(client, address)) == success);
}

TEST_CASE_FIXTURE(two_engines, "two engines connect to each other at once") {
  const listener other_port = near->listen(fresh_address());
  const pending there = connect(*near, port.address());
  const pending back = connect(*far, other_port.address());
  send(finish(there)->connected, 1, "there");
  send(finish(back)->connected, 1, "back");
  CHECK(next_text(finish(accept(port))->connected) == "there");
  CHECK(next_text(finish(accept(other_port))->connected) == "back");
}

TEST_CASE_FIXTURE(two_engines, "an address works however it was typed or saved") {
  std::string typed = port.address();
  for (std::size_t at = 0; at < 3; ++at) typed[at] = static_cast<char>(typed[at] - 'a' + 'A');
  CHECK(ended(connect(*near, "  " + typed + "/\r\n")) == success);
}

TEST_CASE_FIXTURE(two_engines, "each mistake in an address has its own error") {
  CHECK(ended(connect(*near, "127.0.0.1:7")) == errc::bad_address);
  CHECK(ended(connect(*near, "pigeon://localhost:7")) == errc::unknown_transport);
  CHECK(listen_error(*near, "tcp://127.0.0.1:99999") == errc::bad_address);
  CHECK(listen_error(*near, port.address()) == errc::address_in_use);
}

TEST_CASE_FIXTURE(two_engines,
                  "a host may be a name or an IPv6 address" * doctest::skip(!over_ip)) {
  const std::string number = port.address().substr(port.address().rfind(':'));
  CHECK(ended(connect(*near, at_host("LocalHost" + number))) == success);
  const listener named = far->listen(at_host("localhost:0"));
  CHECK(ended(connect(*near, named.address())) == success);

  if (listen_error(*far, at_host("[::1]:0")) == errc::address_not_local) return;  // No IPv6 here.
  const listener six = far->listen(at_host("[::1]:0"));
  send(finish(connect(*near, six.address()))->connected, 1, "six");
  CHECK(next_text(finish(accept(six))->connected) == "six");
}

TEST_CASE("listening beyond loopback needs a secret or the waiver" * doctest::skip(!over_ip)) {
  loop here;
  // An address that is reserved for documentation, so that nothing is ever bound.
  const std::string outside = at_host("203.0.113.77:0");
  engine plain{here.io.get_executor()};
  CHECK(listen_error(plain, outside) == errc::secret_required);
  CHECK(listen_error(plain, at_host("0.0.0.0:0")) == errc::secret_required);
  engine with_secret{here.io.get_executor(), options{.secret = "s"}};
  CHECK(listen_error(with_secret, outside) == errc::address_not_local);
  engine waived{here.io.get_executor(), options{.allow_unauthenticated = true}};
  CHECK(listen_error(waived, outside) == errc::address_not_local);
}

TEST_CASE("only those who hold the secret get in") {
  two_engines pair{options{.secret = "open sesame"}};
  for (const char* wrong : {"open sesame!", ""}) {
    engine stranger{pair.io.get_executor(), options{.secret = wrong}};
    CHECK(pair.ended(connect(stranger, pair.port.address())) == errc::authentication_failed);
    const listener impostor = stranger.listen(fresh_address());
    CHECK(pair.ended(connect(*pair.near, impostor.address())) == errc::authentication_failed);
  }
  CHECK(pair.far->counters().peers == 1);
  send(pair.a, 1, "unharmed");
  CHECK(pair.next_text(pair.b) == "unharmed");
}

TEST_CASE("the log hears of connects, refusals and closes, with the reason") {
  std::string lines;
  two_engines pair{options{},
                   options{.log = [&](std::string_view line) { (lines += line) += '\n'; }}};
  const engine stranger{pair.io.get_executor(), options{.secret = "wrong"}};
  CHECK(pair.ended(connect(stranger, pair.port.address())) == errc::authentication_failed);
  pair.finish(close(pair.b));
  CHECK(lines ==
        "peer 1 connected, to " + pair.port.address() +
            "\nrefused a peer: the two sides do not have the same secret\npeer 1 closed\n");
}

TEST_CASE("a server that never answers times out") {
  const remote other{remote::idle};
  other.stop();
  loop here;
  const engine local{here.io.get_executor(), options{.peer_timeout = 100ms}};
  CHECK(here.ended(connect(local, other.address())) == errc::connect_timed_out);
}

}  // namespace
}  // namespace weft::test
