#include <poll.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include <doctest/doctest.h>

#include "links/udp/batcher.hpp"

namespace weft::transport::udp {
namespace {

using datagram = std::vector<std::byte>;

struct two_sockets {
  // Returns how many batches they came in.
  std::size_t expect(const std::vector<datagram>& sent) {
    std::size_t batches = 0;
    for (auto next = sent.begin(); next != sent.end(); ++batches) {
      pollfd readable{.fd = to.get(), .events = POLLIN, .revents = 0};
      REQUIRE(poll(&readable, 1, 10'000) == 1);
      socket_address sender;
      batch arrived = to.receive(space, sender).value_or(batch{});
      CHECK(sender.to_address("udp") == from.bound().to_address("udp"));
      while (!arrived.bytes.empty()) {
        REQUIRE(next != sent.end());
        REQUIRE(std::ranges::equal(arrived.pop_front(), *next++));
      }
    }
    return batches;
  }

  const address anywhere = address::parse("udp://127.0.0.1:0");
  batch_socket from{anywhere};
  batch_socket to{anywhere};
  course way{from, to.bound()};
  batcher gathered{};
  std::array<std::byte, 1 << 16> space{};
};

TEST_CASE_FIXTURE(two_sockets, "datagrams of one size, and a shorter last, travel together") {
  std::vector sent(45, datagram(1472, std::byte{1}));
  sent.emplace_back(100, std::byte{2});
  for (const datagram& each : sent) gathered.add(way, each);
  CHECK(expect(sent) == 2);
}

TEST_CASE_FIXTURE(two_sockets, "datagrams of any sizes keep their bounds and their order") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    std::vector<datagram> sent;
    for (std::size_t size = 1; sent.size() < 70;) {
      if (random() % (1 + seed) == 0) size = 1 + (random() % 1472);
      gathered.add(way, sent.emplace_back(size, static_cast<std::byte>(random())));
    }
    gathered.flush();
    expect(sent);
  }
}

TEST_CASE_FIXTURE(two_sockets, "a batch that the kernel refuses leaves one datagram at a time") {
  const int on = 1;  // Without checksums there is no segmenting.
  REQUIRE(setsockopt(from.get(), SOL_SOCKET, SO_NO_CHECK, &on, sizeof on) == 0);
  const std::vector sent(10, datagram(1000, std::byte{3}));
  for (const datagram& each : sent) gathered.add(way, each);
  gathered.flush();
  CHECK(expect(sent) == 10);
}

}  // namespace
}  // namespace weft::transport::udp
