#include "packet.hpp"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft::transport {
namespace {

std::uint32_t checksum_of(std::span<const std::byte> whole) noexcept {
  const auto covered = whole.subspan(sizeof packet_header::checksum);
  return std::max(static_cast<std::uint32_t>(XXH3_64bits(covered.data(), covered.size())), 1U);
}

std::uint64_t end_mark_of(std::span<const std::byte> whole) noexcept {
  return XXH3_64bits_withSeed(whole.data(), header_bytes, whole.size());
}

}  // namespace

void seal_packet(std::span<std::byte> bytes, const link_traits& link) noexcept {
  link.intact ? serial::store(bytes.last(end_mark_bytes(link)).data(), end_mark_of(bytes))
              : serial::store(bytes.data(), checksum_of(bytes));
}

std::optional<packet> parse_packet(std::span<const std::byte> bytes,
                                   const link_traits& link) noexcept {
  auto rest = bytes;
  const auto header = serial::take<packet_header>(rest);
  if (!header) return std::nullopt;
  if (!link.intact || header->checksum != 0) {
    if (header->checksum != checksum_of(bytes)) return std::nullopt;
  } else if (header->kind > packet_kind::refusal) {  // Those two may be of any version.
    const std::size_t mark = end_mark_bytes(link);
    if (rest.size() < mark ||
        serial::load<std::uint64_t>(rest.last(mark).data()) != end_mark_of(bytes)) {
      return std::nullopt;
    }
    rest = rest.first(rest.size() - mark);
  }
  const std::size_t trailer = header->ranges * range_bytes;
  if (header->ranges > most_ranges || trailer > rest.size()) return std::nullopt;
  return packet{*header, rest.first(rest.size() - trailer), rest.last(trailer)};
}

}  // namespace weft::transport
