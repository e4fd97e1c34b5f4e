// What needs a hand on single packets, or exact time.
#include "handshake/handshake.hpp"
#include "support/engine_test.hpp"
#include "world.hpp"

namespace weft::test {
namespace {

using transport::packet_kind;

constexpr transport::link_traits datagram_traits{.packet_bytes = 1472};

packet_kind kind_of(const bytes& packet) {
  return transport::parse_packet(packet, datagram_traits).value().header.kind;
}

struct datagram_world : world {
  datagram_world() : world{medium::flavour::datagram} {}

  std::string next_text(const receiver& from) {
    return std::string{finish(receive(from, any_tag))->owned.text()};
  }

  // Every datagram from now on, with the port that it went to.
  void record() {
    air.filter = [this](std::uint16_t port, bytes& packet) {
      recorded.emplace_back(port, packet);
      return true;
    };
  }

  std::vector<std::pair<std::uint16_t, bytes>> recorded;
};

TEST_CASE_FIXTURE(datagram_world, "a damaged packet alone is sent again, and touches no buffer") {
  std::size_t size = 200 * kib;
  int damaged = 70;
  SUBCASE("in the middle of a large message") {}
  SUBCASE("the first copy of a small one") { size = 1400, damaged = 1; }

  node& receiving = add();
  const auto [a, b] = join(add(), receiving);
  run_for(1s);
  air.filter = [&](std::uint16_t /*port*/, bytes& packet) {
    if (packet.size() > 1400 && --damaged == 0) packet[700] ^= std::byte{1};
    return true;
  };
  const bytes data = pattern(size, 1);
  bytes space(size);
  const pending got = receive(b, 1, space);
  send(a, 1, data);
  until([&] { return receiving.core().counters().packets_dropped == 1; });
  CHECK(std::ranges::all_of(std::span{space}.last(1400),
                            [](std::byte at) { return at == std::byte{}; }));
  finish(got);
  finish(flush(a));
  CHECK(space == data);
  CHECK(a.counters().retransmits == 1);
  CHECK(b.counters().duplicates == 0);
}

TEST_CASE_FIXTURE(datagram_world, "packets of an earlier life are dropped and counted") {
  node& client = add();
  node& first_life = add();
  std::optional<listener> port = first_life.listen(7000);
  const peer old = finish(client.connect(port->address()))->connected;
  record();
  send(old, 1, "for the first life");
  finish(flush(old));
  air.filter = nullptr;
  first_life.frozen = true;
  first_life.core().shut_down();

  node& second_life = add();
  port = second_life.listen(7000);
  const peer fresh = finish(client.connect(port->address()))->connected;
  const std::uint64_t before = second_life.core().counters().packets_dropped;
  REQUIRE(recorded.front().first == 7000);
  air.deliver(7000, recorded.front().second);
  send(fresh, 1, "for the second");
  CHECK(next_text(second_life.any_peer()) == "for the second");
  CHECK(second_life.core().counters().packets_dropped > before);
  CHECK(ended(receive(old, 1)) == errc::peer_lost);
}

TEST_CASE_FIXTURE(datagram_world,
                  "the secret never travels, and a recorded handshake admits nobody") {
  const options chosen{.secret = "a secret that would show"};
  node& server = add(chosen);
  const listener port = server.listen(7000);
  record();
  finish(close(finish(add(chosen).connect(port.address()))->connected));
  run_for(1s);
  air.filter = nullptr;

  for (const auto& [to, packet] : recorded) {
    CHECK(std::ranges::search(packet, std::as_bytes(std::span{chosen.secret})).empty());
    if (to == 7000) air.deliver(to, packet);
    run_for(1ms);
    CHECK(server.core().counters().peers == 0);
  }
}

TEST_CASE_FIXTURE(datagram_world, "half-finished handshakes are bounded in number and time") {
  node& server = add();
  const listener port = server.listen(7000);
  std::size_t challenges = 0;
  std::optional<bytes> hello;
  air.filter = [&](std::uint16_t /*port*/, bytes& packet) {
    if (kind_of(packet) == packet_kind::hello && !hello) hello = packet;
    challenges += kind_of(packet) == packet_kind::challenge ? 1U : 0U;
    return true;
  };
  node& client = add();
  const peer real = finish(client.connect(port.address()))->connected;

  for (std::uint64_t token = 0; token < 3 * transport::most_handshakes; ++token) {
    serial::store(&hello.value()[8], token);
    transport::seal_packet(*hello, datagram_traits);
    air.deliver(7000, *hello);
  }
  run_for(1ms);
  CHECK(challenges > transport::most_handshakes);
  CHECK(server.core().env.timers.size() < transport::most_handshakes + 10);
  CHECK(ended(client.connect(port.address())) == success);
  CHECK(server.core().networks.greeting());
  run_for(6s);
  CHECK_FALSE(server.core().networks.greeting());
}

TEST_CASE_FIXTURE(datagram_world, "a fin with no closing before it is a violation") {
  const auto [a, b] = join(add(), add());
  air.filter = [](std::uint16_t /*port*/, bytes& packet) {
    if (kind_of(packet) != packet_kind::frames) return true;
    packet.resize(transport::header_bytes + 1);
    packet.back() = static_cast<std::byte>(detail::frame_type::fin);
    transport::seal_packet(packet, datagram_traits);
    return true;
  };
  send(a, 1, "");
  CHECK(ended(receive(b, 1)) == errc::protocol_violation);
}

TEST_CASE_FIXTURE(datagram_world, "another wire version is refused by name") {
  const listener port = add().listen();
  air.filter = [](std::uint16_t /*port*/, bytes& packet) {
    if (kind_of(packet) != packet_kind::hello) return true;
    packet[transport::header_bytes + 4] = std::byte{99};
    transport::seal_packet(packet, datagram_traits);
    return true;
  };
  CHECK(ended(add().connect(port.address())) == errc::version_mismatch);
}

TEST_CASE_FIXTURE(datagram_world, "a path that drops large packets works, or fails by name") {
  const auto narrow = [](std::uint16_t /*port*/, bytes& packet) { return packet.size() <= 1000; };
  const bytes data = pattern(100 * kib, 1);
  SUBCASE("from the start") {
    air.filter = narrow;
    const auto [a, b] = join(add(), add());
    send(a, 1, data);
    CHECK(holds(finish(receive(b, 1))->owned.bytes(), 1));
  }
  SUBCASE("from later on") {
    const auto [a, b] = join(add(), add());
    air.filter = narrow;
    const auto since = air.now;
    send(a, 1, std::span{data}.first(1400));
    CHECK(ended(flush(a)) == errc::path_drops_packets);
    CHECK(air.now - since < 2 * options{}.peer_timeout);
  }
}

TEST_CASE_FIXTURE(datagram_world, "two flows share a bottleneck, and together fill it") {
  constexpr std::size_t rate = 100 * mib;
  air.latency = 200us;
  node& sender = add({.faults = {.bottleneck_bytes_per_second = rate}});
  const bytes data(64 * mib);
  const std::array flows{join(sender, add()), join(sender, add())};
  for (const auto& [from, to] : flows) {
    send(from, 1, data);
    receive(to, 1);
    run_for(50ms);
  }
  run_for(200ms);
  const auto moved = [&](std::size_t flow) {
    return static_cast<double>(flows.at(flow).second.counters().packets_received * 1472);
  };
  const std::array before{moved(0), moved(1)};
  run_for(500ms);
  const double first = moved(0) - before[0];
  const double second = moved(1) - before[1];
  CHECK(first + second > 0.9 * rate / 2);
  CHECK(std::min(first, second) > 0.3 * (first + second));
  CHECK(sender.core().counters().retransmits < sender.core().counters().packets_sent / 20);
}

TEST_CASE_FIXTURE(datagram_world, "a flood on a slow path leaves other channels their turn") {
  node& sender = add({.faults = {.bottleneck_bytes_per_second = 10 * mib}});
  const auto [a, b] = join(sender, add());
  const bytes data(16 * kib);
  pending last;
  for (int count = 0; count < 1000; ++count) {
    send(a, 1, data);
    last = receive(b, 1);
  }
  run_for(500ms);
  send(a.channel(1), 1, "passing");
  CHECK(next_text(b.channel(1)) == "passing");
  CHECK(b.counters().messages_received < 500);
  finish(last);
}

TEST_CASE_FIXTURE(datagram_world, "silence is peer_lost at the peer timeout, and quiet is not") {
  node& other = add();
  const auto [a, b] = join(add(), other);
  const pending watching = wait_closed(a);
  run_for(5min);
  CHECK_FALSE(watching.done());
  other.frozen = true;
  const auto since = air.now;
  CHECK(ended(watching) == errc::peer_lost);
  CHECK(air.now - since <= options{}.peer_timeout);
  CHECK(air.now - since > options{}.peer_timeout * 3 / 4);
}

}  // namespace
}  // namespace weft::test
