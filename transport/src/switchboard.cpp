#include "switchboard.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

namespace weft::transport {

switchboard::switchboard(environment& of_engine, std::unique_ptr<link> carrier)
    : shared{of_engine}, wire{std::move(carrier)}, traits{wire->traits()} {
  if (traits.direct) shared.regions.attach(*wire);
}

memory::registration switchboard::register_memory(std::span<const std::byte> bytes,
                                                  memory::access wanted, std::error_code& error) {
  memory::registration made = shared.regions.register_memory(*wire, bytes, wanted, error);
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
                  std::size_t padded_bytes) const {
  const std::size_t least = board_.traits.lossless ? 0 : padded_bytes;
  std::vector<std::byte> bytes(std::max(header_bytes + body.size(), least));
  std::ranges::copy(body, serial::encode(bytes.data(), header));
  seal_packet(bytes, board_.traits);
  way_->inject(bytes);
}

}  // namespace weft::transport
