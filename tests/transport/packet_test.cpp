#include "links/packet.hpp"

#include <vector>

#include <doctest/doctest.h>

namespace weft::transport {
namespace {

constexpr link_traits damaging_link{.packet_bytes = 1472};
constexpr link_traits intact_link{.packet_bytes = 1472, .lossless = true, .intact = true};

std::vector<std::byte> sample_packet(const link_traits& link) {
  const packet_header header{.kind = packet_kind::frames,
                             .flags = 1,
                             .ranges = 1,
                             .token = path_token{0x1122334455667788},
                             .sequence = 2,
                             .expected = 3};
  const auto fixed = serial::encoded(header, std::uint8_t{0xaa}, acknowledged_range{5, 7});
  std::vector<std::byte> bytes(fixed.size() + end_mark_bytes(link));
  std::ranges::copy(fixed, bytes.begin());
  seal_packet(bytes, link);
  return bytes;
}

TEST_CASE("a packet has the documented layout") {
  constexpr std::array<std::uint8_t, 33> documented{
      0, 0, 0, 0, 6, 1, 1, 0,    0x88, 0x77, 0x66, 0x55, 0x44, 0x33, 0x22, 0x11, 2,
      0, 0, 0, 3, 0, 0, 0, 0xaa, 5,    0,    0,    0,    7,    0,    0,    0};
  const auto bytes = sample_packet(intact_link);
  CHECK(std::ranges::equal(std::span{bytes}.first(bytes.size() - 8),
                           std::as_bytes(std::span{documented})));
  const packet parsed = parse_packet(bytes, intact_link).value();
  CHECK(parsed.body.size() == 1);
  CHECK(parsed.ranges.size() == range_bytes);
}

TEST_CASE("every flipped bit and every cut of a sealed packet is refused") {
  auto bytes = sample_packet(damaging_link);
  REQUIRE(parse_packet(bytes, damaging_link));
  for (std::size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    bytes[bit / 8] ^= std::byte{1} << (bit % 8);
    CHECK_FALSE(parse_packet(bytes, damaging_link));
    CHECK_FALSE(parse_packet(bytes, intact_link));
    bytes[bit / 8] ^= std::byte{1} << (bit % 8);
    CHECK_FALSE(parse_packet(std::span{bytes}.first(bit / 8), damaging_link));
  }
}

TEST_CASE("on an intact link, a packet whose tail is another's is refused") {
  const auto whole = sample_packet(intact_link);
  auto next = whole;
  serial::store(&next[16], std::uint32_t{3});
  seal_packet(next, intact_link);
  for (std::size_t kept = header_bytes; kept < whole.size(); ++kept) {
    for (std::size_t from = 0; from + whole.size() - kept <= next.size(); ++from) {
      auto spliced = whole;
      std::copy_n(&next[from], whole.size() - kept, &spliced[kept]);
      CHECK((spliced == whole || !parse_packet(spliced, intact_link)));
    }
    CHECK_FALSE(parse_packet(std::span{whole}.first(kept), intact_link));
  }
}

}  // namespace
}  // namespace weft::transport
