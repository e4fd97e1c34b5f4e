#include <system_error>

#include <doctest/doctest.h>

#include <weft/serial/typed_text.hpp>
#include <weft/transport/address.hpp>

namespace weft::transport {
namespace {

TEST_CASE("an address is read as people type it") {
  for (const auto& [typed, clean] :
       {std::pair{"tcp://127.0.0.1:7000", "tcp://127.0.0.1:7000"},
        {" TCP://Node-1.Example:07000/\r\n", "tcp://node-1.example:7000"},
        {"udp://[::1]:0", "udp://[::1]:0"}}) {
    CHECK(address::parse(typed).to_string() == clean);
  }
}

TEST_CASE("a malformed address is refused, and quoted as text") {
  for (const char* typed : {"", "host:1", "://host:1", "tcp://host", "tcp://:1",
                            "tcp://host:", "tcp://host:-1", "tcp://host:65536", "tcp://host:1x",
                            "tcp://::1:7", "tcp://[::1]", "tcp://[host]:1", "tcp://a b:1"}) {
    CAPTURE(typed);
    CHECK_THROWS_AS(static_cast<void>(address::parse(typed)), std::system_error);
  }
  CHECK(serial::in_quotes("a\n\x1b\"") == R"("a\n\x1b\"")");
}

TEST_CASE("loopback is told from the rest") {
  for (const char* inside : {"tcp://127.0.0.1:1", "tcp://127.9.9.9:1", "tcp://[::1]:1"}) {
    CHECK(address::parse(inside).is_loopback());
  }
  for (const char* outside : {"tcp://0.0.0.0:1", "tcp://[::]:1", "tcp://128.0.0.1:1"}) {
    CHECK_FALSE(address::parse(outside).is_loopback());
  }
}

}  // namespace
}  // namespace weft::transport
