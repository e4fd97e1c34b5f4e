// Bytes that no engine would send, at the test's own listener.
#include <asio/ip/tcp.hpp>
#include <asio/ip/udp.hpp>
#include <asio/write.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

template <class Protocol>
Protocol::endpoint endpoint_of(const listener& port) {
  const std::string& text = port.address();
  const auto number = static_cast<std::uint16_t>(std::stoi(text.substr(text.rfind(':') + 1)));
  return {asio::ip::address_v4::loopback(), number};
}

TEST_CASE_FIXTURE(two_engines, "random, cut and over-long datagrams are dropped and counted" *
                                   doctest::skip(!transport_under_test().ends_with("udp"))) {
  asio::ip::udp::socket stranger{io, {asio::ip::address_v4::loopback(), 0}};
  std::uint64_t sent = 0;
  for (std::size_t size = 1; size < 60'000; size += 1 + (size / 8)) {
    stranger.send_to(asio::buffer(pattern(size, size)), endpoint_of<asio::ip::udp>(port));
    ++sent;
    send(a, 1, "real");
    REQUIRE(next_text(b) == "real");
  }
  until([&] { return far->counters().packets_dropped >= sent; });
  CHECK(far->counters().peers == 1);
}

TEST_CASE_FIXTURE(two_engines, "connections that talk nonsense or say nothing harm nobody" *
                                   doctest::skip(transport_under_test() != "tcp")) {
  std::vector<asio::ip::tcp::socket> strangers;
  for (std::size_t size = 0; size < 60'000; size += 1 + (size / 2)) {
    strangers.emplace_back(io).connect(endpoint_of<asio::ip::tcp>(port));
    asio::write(strangers.back(), asio::buffer(pattern(size, size)));
    if (size % 2 == 1) strangers.pop_back();
    run_for(1ms);
    send(a, 1, "real");
    REQUIRE(next_text(b) == "real");
  }
  CHECK(ended(connect(*near, port.address())) == success);
  CHECK(far->counters().peers == 2);
}

}  // namespace
}  // namespace weft::test
