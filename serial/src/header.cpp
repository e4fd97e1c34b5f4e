#include <weft/serial/header.hpp>

namespace weft::serial {

status diagnose_header(std::span<const std::byte> bytes) noexcept {
  if (!bytes.empty() && bytes[0] != std::byte{header_mark}) {
    return status_of(pack_errc::not_a_buffer);
  }
  if (bytes.size() < 2) return status_of(pack_errc::truncated);
  const auto version = static_cast<unsigned>(bytes[1]) >> 4;
  const auto mode = static_cast<unsigned>(bytes[1]) & 0xf;
  if (version > pack_format_version) return status_of(pack_errc::unknown_version);
  if (version == 0 || mode > 1) return status_of(pack_errc::not_a_buffer);
  const bool is_short = bytes.size() < header_bytes ||
                        bytes.size() - header_bytes < load<std::uint64_t>(bytes.data()) >> 16;
  return status_of(is_short ? pack_errc::truncated : pack_errc::trailing_bytes);
}

}  // namespace weft::serial
