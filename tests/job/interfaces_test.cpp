#include "interfaces.hpp"

#include <doctest/doctest.h>

#include <weft/join_error.hpp>

namespace weft::detail {
namespace {

std::vector<interface_address> crowded_host() {
  using asio::ip::make_address;
  return {{"lo", make_address("127.0.0.1"), 8},    {"docker0", make_address("172.17.0.1"), 16},
          {"eth0", make_address("10.1.2.3"), 24},  {"ibP1", make_address("10.1.130.3"), 17},
          {"ibp1", make_address("10.2.0.3"), 16},  {"eth0", make_address("fd00:1::3"), 64},
          {"only6", make_address("fd00:2::3"), 64}};
}

std::string chosen_by(std::string_view wanted) try {
  return named_address(wanted, crowded_host()).to_string();
} catch (const std::system_error& failure) {
  CHECK(failure.code() == join_errc::bad_option);
  return failure.code().message();
}

TEST_CASE("an interface is found by its name, as people type it") {
  CHECK(chosen_by("eth0") == "10.1.2.3");
  CHECK(chosen_by(" ETH0\n") == "10.1.2.3");
  CHECK(chosen_by("ibp1") == "10.2.0.3");
  CHECK(chosen_by("only6") == "fd00:2::3");
}

TEST_CASE("an interface is found by a subnet or an address") {
  CHECK(chosen_by("10.1.0.0/17") == "10.1.2.3");
  CHECK(chosen_by("10.1.128.0/17") == "10.1.130.3");
  CHECK(chosen_by("10.2.9.9/16") == "10.2.0.3");
  CHECK(chosen_by("172.17.0.1") == "172.17.0.1");
  CHECK(chosen_by("FD00:2::/32") == "fd00:2::3");
  CHECK(chosen_by("[fd00:1::3]") == "fd00:1::3");
}

TEST_CASE("a wrong interface lists the candidates") {
  for (const char* wrong :
       {"eth1", "10.3.0.0/16", "10.1.2.4", "10.1.2.3/33", "10.1.2.3/", "a\nb"}) {
    const std::string said = chosen_by(wrong);
    CAPTURE(said);
    CHECK(said.contains("has lo (127.0.0.1/8), docker0 (172.17.0.1/16), eth0"));
    CHECK(!said.contains('\n'));
  }
}

TEST_CASE("the default is the default route's interface, then any, and loopback last") {
  CHECK(default_address("eth0", crowded_host()).to_string() == "10.1.2.3");
  CHECK(default_address("", crowded_host()).to_string() == "172.17.0.1");
  CHECK(default_address("lo", crowded_host()).to_string() == "172.17.0.1");
  CHECK(default_address("", {crowded_host().front()}).is_loopback());
}

}  // namespace
}  // namespace weft::detail
