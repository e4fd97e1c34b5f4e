// Feeds an engine packets from a peer that has been admitted and then says anything.
//
// The input is a series of steps, each a control byte, a 16-bit length and that many bytes. The
// control byte says how much of a valid packet to build around them, so that the fuzzer reaches the
// frames behind the checksum, the token and the sequence number as easily as the header itself.
#include <cstdint>
#include <deque>
#include <span>

#include "packet.hpp"
#include "support/loop.hpp"
#include "world.hpp"

namespace weft::test {
namespace {

using transport::packet_header;

constexpr transport::link_traits fuzzed_link{.packet_bytes = 1472};
constexpr std::uint16_t victim_port = 7000;

class victim {
 public:
  victim() {
    sim_.air.filter = [this](std::uint16_t port, bytes& packet) {
      if (port == victim_port) header_ = transport::parse_packet(packet, fuzzed_link)->header;
      return true;
    };
    node& caller = sim_.add();
    other_ = sim_.finish(caller.connect(port_.address()))->connected;
    mine_ = sim_.finish(accept(port_))->connected;
    caller.frozen = true;
    header_.kind = transport::packet_kind::frames;
    header_.sequence = header_.expected;
  }

  void step(std::uint8_t control, std::span<const std::byte> input) {
    bytes packet(input.begin(), input.end());
    const unsigned wrapping = control % 4U;
    if (wrapping > 1) {
      const auto header = serial::encoded(header_);
      packet.insert(packet.begin(), header.begin(), header.end());
      ++header_.sequence;
    }
    if (wrapping > 0 && packet.size() >= transport::header_bytes) {
      serial::store(&packet[8], header_.token);
      transport::seal_packet(packet, fuzzed_link);
    }
    sim_.air.deliver(victim_port, std::move(packet));
    act(control / 4U);
    sim_.run_for(control > 250 ? 5s : 10us);
  }

 private:
  // The application meanwhile.
  void act(unsigned choice) {
    if (choice == 1) started_.push_back(receive(mine_, any_tag, space_));
    if (choice == 2) started_.push_back(receive(home_.any_peer(), 0));
    if (choice == 3) started_.push_back(probe(mine_, any_tag));
    if (choice == 4) started_.push_back(send(mine_, 0, space_));
    if (choice == 5) started_.push_back(send(mine_.channel(1), 0, "small"));
    if (choice == 6) started_.push_back(close(mine_));
    if (choice == 7 && !started_.empty()) started_.back().cancel();
    if (choice == 8 && !started_.empty()) started_.pop_front();
  }

  bytes space_ = bytes(20 * kib);
  world sim_{medium::flavour::datagram};
  node& home_ = sim_.add({.owned_message_limit_bytes = mib});
  listener port_ = home_.listen(victim_port);
  packet_header header_;
  peer other_;
  peer mine_;
  std::deque<pending> started_;
};

}  // namespace
}  // namespace weft::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using weft::serial::take;
  auto input = std::as_bytes(std::span{data, size});
  weft::test::victim engine;
  while (const auto control = take<std::uint8_t>(input)) {
    const std::size_t length = take<std::uint16_t>(input).value_or(0) % 1600U;
    const auto bytes = input.first(std::min(length, input.size()));
    input = input.subspan(bytes.size());
    engine.step(*control, bytes);
  }
  return 0;
}
