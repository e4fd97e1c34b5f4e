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

}  // namespace

void seal_packet(std::span<std::byte> bytes, const link_traits& link) noexcept {
  if (!link.intact) serial::store(bytes.data(), checksum_of(bytes));
}

std::optional<packet> parse_packet(std::span<const std::byte> bytes,
                                   const link_traits& link) noexcept {
  auto rest = bytes;
  const auto header = serial::take<packet_header>(rest);
  if (!header) return std::nullopt;
  const bool sealed = !link.intact || header->checksum != 0;
  if (sealed && header->checksum != checksum_of(bytes)) return std::nullopt;
  const std::size_t trailer = header->ranges * range_bytes;
  if (header->ranges > most_ranges || trailer > rest.size()) return std::nullopt;
  return packet{*header, rest.first(rest.size() - trailer), rest.last(trailer)};
}

}  // namespace weft::transport
