// What weft makes of a provider, and of the addresses that name one.
#include <fmt/format.h>

#include <weft/transport/address.hpp>

#include "child.hpp"
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

std::string reported_of(const std::string& scheme) {
  for (const transport_info& each : info().transports) {
    if (each.scheme == scheme) return (each.usable ? "usable: " : "unusable: ") + each.detail;
  }
  return "not listed";
}

std::error_code error_of_listening(engine& local, const std::string& address) try {
  static_cast<void>(local.listen(address));
  return {};
} catch (const std::system_error& failure) {
  return failure.code();
}

TEST_CASE("what a provider offers decides how it is used" * doctest::test_suite("forking")) {
  for (const auto& [modes, expected] : std::initializer_list<std::pair<std::string, std::string>>{
           {"local,virt_addr,allocated,prov_key,key32,context2,rx_cq_data", "FI_EP_MSG, with RMA"},
           {"endpoint", "FI_EP_MSG, through packets"},
           {"unordered", "FI_EP_MSG, through packets"},
           {"no_write_order", "FI_EP_MSG, through packets"},
           {"no_rma", "FI_EP_MSG, through packets"},
           {"small", "FI_EP_MSG, through packets"},
           {"rdm", "FI_EP_RDM, through packets, at host:port"},
           {"rdm,named", "FI_EP_RDM, through packets, at a name of its own"},
           {"tiny", "unusable: \"strict\" has a max_msg_size of 256"}}) {
    const std::string said = run_demanding(modes, [] {
                               fmt::print(stderr, "{}", reported_of("ofi+strict"));
                             }).complaints;
    const std::string context = fmt::format("{} gave {}", modes, said);
    CHECK_MESSAGE(said.contains(expected), context);
  }
}

TEST_SUITE_BEGIN("choosing");

TEST_CASE("the points of the contract that a provider breaks are named") {
  CHECK(reported_of("ofi+shm").contains("contract points 4"));
  CHECK(reported_of("ofi+tcp;ofi_rxm").starts_with("usable"));
  CHECK(!reported_of("ofi+tcp;ofi_rxm").contains("contract"));
}

TEST_CASE("udp and ofi+udp speak to each other, whichever dials") {
  for (const auto& [listens, dials] : {std::pair{"udp", "ofi+udp"}, std::pair{"ofi+udp", "udp"}}) {
    loop here;
    engine local{here.io.get_executor()};
    const listener port = local.listen(fmt::format("{}://127.0.0.1:0", listens));
    const std::string address = dials + port.address().substr(port.address().find(':'));
    const peer dialled = here.finish(connect(local, address))->connected;
    const bytes data = pattern(mib, 1);
    send(dialled, 1, data);
    CHECK(std::ranges::equal(here.finish(receive(local, 1))->owned.bytes(), data));
  }
}

TEST_CASE("an endpoint's name is an even number of hex digits, and loopback only on shm") {
  using transport::address;
  CHECK(address::parse(" OFI+EFA://0aFf/").to_string() == "ofi+efa://0aff");
  CHECK(address::parse("ofi+efa://").is_named());
  CHECK_FALSE(address::parse("ofi+verbs://abcd:7").is_named());
  CHECK(address::parse("ofi+shm://").is_loopback());
  // As a number, the host would be 127.0.0.1.
  CHECK_FALSE(address::parse("ofi+efa://2130706433").is_loopback());
  for (const std::string& name : {std::string{"abc"}, std::string{"0g"}, std::string(114, '0')}) {
    CHECK_THROWS_AS(static_cast<void>(address::parse("ofi+efa://" + name)), std::system_error);
  }
}

TEST_CASE_FIXTURE(loop, "a provider is never left to pick an interface, nor libfabric a provider") {
  engine local{io.get_executor(), options{.secret = "s"}};
  CHECK(error_of_listening(local, "ofi+://127.0.0.1:0") == errc::unknown_transport);
  CHECK(error_of_listening(local, "ofi+^shm://127.0.0.1:0") == errc::unknown_transport);
  CHECK(error_of_listening(local, "ofi+pigeon://127.0.0.1:0") == errc::provider_missing);
  for (const std::string scheme : {"ofi+tcp", "ofi+tcp;ofi_rxm"}) {
    CHECK(error_of_listening(local, scheme + "://") == errc::bad_address);
    CHECK(error_of_listening(local, scheme + "://127.0.0.1:0") == success);
    CHECK(error_of_listening(local, scheme + "://") == errc::bad_address);
    CHECK(ended(connect(local, scheme + "://00ff")) == errc::bad_address);
  }
}

// On FI_EP_RDM all the peers at one address share a name, and the connection behind it.
TEST_CASE_FIXTURE(two_engines,
                  "a name outlasts one of its peers, and can be dialled after the last") {
  const auto exchange_over_a_new_peer = [&] {
    const peer dialled = finish(connect(*near, port.address()))->connected;
    send(dialled, 1, "new");
    CHECK(next_text(finish(accept(port))->connected) == "new");
    finish(close(dialled));
  };
  exchange_over_a_new_peer();
  send(a, 1, "old");
  CHECK(next_text(b) == "old");

  finish(close(a));
  const pending keeps_timers_running = receive(*near, 9);
  const pending on_both_sides = receive(*far, 9);
  run_for(2100ms);  // Names that no peer uses are removed within 2 s.
  exchange_over_a_new_peer();
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("named");

TEST_CASE_FIXTURE(loop, "engines meet at a name that the provider chose") {
  const options chosen{.secret = "s"};
  const std::string anywhere = transport_under_test() + "://";
  engine server{io.get_executor(), chosen};
  const engine client{io.get_executor(), chosen};
  const listener port = server.listen(anywhere);
  CHECK(port.address().size() > anywhere.size());
  const peer near = finish(connect(client, port.address()))->connected;
  const peer far = finish(accept(port))->connected;
  for (const std::size_t size : {std::size_t{8}, 20 * kib, 3 * mib}) {
    const bytes data = pattern(size, size);
    for (const auto& [from, to] : {std::pair{near, far}, {far, near}}) {
      const pending sent = send(from, 1, data);
      CHECK(std::ranges::equal(finish(receive(to, 1))->owned.bytes(), data));
      finish(sent);
    }
  }
  CHECK(ended(close(near)) == success);
  CHECK(ended(receive(far, any_tag)) == eof);

  CHECK(error_of_listening(server, port.address()) == errc::bad_address);
  CHECK(error_of_listening(server, anywhere + "127.0.0.1:0") == errc::bad_address);
  for (const std::string wrong : {"", "41", "127.0.0.1:7"}) {
    CHECK(ended(connect(client, anywhere + wrong)) == errc::bad_address);
  }
}

TEST_CASE_FIXTURE(loop, "a provider that may reach other hosts needs a secret to listen") {
  engine plain{io.get_executor()};
  const std::string scheme = transport_under_test();
  CHECK(error_of_listening(plain, scheme + "://") ==
        (scheme == "ofi+shm" ? success : make_error_code(errc::secret_required)));
}

TEST_SUITE_END();

}  // namespace
}  // namespace weft::test
