#include "switchboard.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "handshake.hpp"

namespace weft::transport {

switchboard::switchboard(environment& of_engine, std::unique_ptr<link> carrier)
    : shared{of_engine},
      wire{std::move(carrier)},
      traits{wire->traits()},
      injected_(traits.lossless ? smallest_packet_bytes : traits.packet_bytes) {
  if (traits.direct == direct_way::remote_writes) shared.regions.attach(*wire);
}

std::uint64_t switchboard::features() const noexcept {
  return (shared.injected.need_repair() ? feature::needs_repair : 0) | feature::of(traits.direct);
}

memory::registration switchboard::register_memory(std::span<const std::byte> bytes,
                                                  memory::access wanted, std::error_code& error) {
  memory::registration made;
  const std::error_code refusal =
      attempt([&] { made = shared.regions.register_memory(*wire, bytes, wanted, error); });
  if (refusal) error = refusal;
  if (!error) return made;
  shared.log([&] {
    return fmt::format("{} bytes go through packets, unregistered: {}", bytes.size(),
                       error.message());
  });
  return {};
}

line::line(switchboard& board, path_token token, std::unique_ptr<path> way, route& listener)
    : board_{board}, token_{token}, way_{std::move(way)} {
  if (const faults& wanted = board.shared.injected; wanted.need_repair() || wanted.reset > 0) {
    way_ = std::make_unique<faulty_path>(std::move(way_), board.faults_, board.traits.lossless);
  }
  board_.routes_.emplace(token_, &listener);
}

line::~line() { board_.routes_.erase(token_); }

void line::hand_over_to(route& listener) noexcept {
  board_.routes_.find(token_)->second = &listener;
}

std::size_t line::packet_limit() const noexcept {
  return std::clamp(way_->packet_limit(), smallest_packet_bytes, board_.traits.packet_bytes);
}

void line::inject(const packet_header& header, std::span<const std::byte> body,
                  std::size_t padded_bytes) const noexcept {
  const std::size_t least = board_.traits.lossless ? 0 : padded_bytes;
  const auto bytes = std::span{board_.injected_}.first(std::max(header_bytes + body.size(), least));
  std::byte* const padding = std::ranges::copy(body, serial::encode(bytes.data(), header)).out;
  std::fill(padding, std::to_address(bytes.end()), std::byte{0});
  seal_packet(bytes, link_traits{.intact = false});  // Every version understands a checksum.
  way_->inject(bytes);
}

}  // namespace weft::transport
