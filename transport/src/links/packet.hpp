// The layout of packets. docs/wire-format.md describes the same.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>

#include <weft/serial/record.hpp>

#include "link.hpp"

namespace weft::transport {

inline constexpr std::uint16_t current_wire_version = 2;

enum class packet_kind : std::uint8_t {
  // These two, and the fields that they start with, are the same in every wire version.
  hello = 1,
  refusal = 2,

  challenge = 3,
  proof = 4,
  welcome = 5,
  frames = 6,   ///< The only kind that has a sequence number.
  signal = 7,   ///< An acknowledgement or a probe with no frames to ride on.
  goodbye = 8,  ///< The last acknowledgement of a session.
};

struct packet_header {
  static constexpr std::uint8_t acknowledge_now = 1;
  static constexpr std::uint8_t body_follows = 2;

  std::uint32_t checksum = 0;  ///< Of the rest of the packet. Zero if it has an end mark.
  packet_kind kind{};
  std::uint8_t flags = 0;
  std::uint16_t ranges = 0;    ///< How many selective acknowledgements end the packet.
  path_token token{};          ///< The receiver's end.
  std::uint32_t sequence = 0;  ///< In a signal, of the next packet that is to be sent.
  std::uint32_t expected = 0;  ///< Every packet before this one has arrived.

  static constexpr auto fields =
      std::tuple{&packet_header::checksum, &packet_header::kind,  &packet_header::flags,
                 &packet_header::ranges,   &packet_header::token, &packet_header::sequence,
                 &packet_header::expected};
};

inline constexpr std::size_t header_bytes = serial::size_of<packet_header>;

/// What every IPv4 path carries whole, after the IP and UDP headers.
inline constexpr std::size_t smallest_packet_bytes = 508;

/// Just below the wrap of 32 bits, so that every session of any length crosses it.
inline constexpr std::uint64_t first_sequence = 0xffff'ff00;

/// Packets `first` up to but not including `end` have arrived.
struct acknowledged_range {
  std::uint32_t first = 0;
  std::uint32_t end = 0;

  static constexpr auto fields = std::tuple{&acknowledged_range::first, &acknowledged_range::end};
};

inline constexpr std::size_t range_bytes = serial::size_of<acknowledged_range>;
inline constexpr std::size_t most_ranges = (smallest_packet_bytes - header_bytes) / range_bytes;

struct packet {
  packet_header header;
  std::span<const std::byte> body;
  std::span<const std::byte> ranges;
};

/// An intact link changes no byte, but a send that fails half-way may leave a packet with the start
/// of the next in its tail. So it ends in a mark that fits no other, which is cheaper than a
/// checksum by as much as the packet is long.
[[nodiscard]] constexpr std::size_t end_mark_bytes(const link_traits& link) noexcept {
  return link.intact ? sizeof(std::uint64_t) : 0;
}

/// Fills in the checksum of a finished packet, or else its last `end_mark_bytes`.
void seal_packet(std::span<std::byte> bytes, const link_traits& link) noexcept;

/// Nothing if the bytes are no packet, or a damaged one.
[[nodiscard]] std::optional<packet> parse_packet(std::span<const std::byte> bytes,
                                                 const link_traits& link) noexcept;

}  // namespace weft::transport
