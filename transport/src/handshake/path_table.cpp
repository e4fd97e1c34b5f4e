#include "path_table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "handshake.hpp"

namespace weft::transport {

path_table::path_table(environment& of_engine, std::unique_ptr<link> opened)
    : env{of_engine},
      carrier{std::move(opened)},
      traits{carrier->traits()},
      injected_(traits.lossless ? smallest_packet_bytes : traits.packet_bytes) {
  if (traits.direct == direct_way::remote_writes) env.regions.attach(*carrier);
}

std::uint64_t path_table::features() const noexcept {
  return (env.injected.need_repair() ? feature::needs_repair : 0) | feature::of(traits.direct);
}

memory::registration path_table::register_memory(std::span<const std::byte> bytes,
                                                 memory::access wanted, std::error_code& error) {
  memory::registration made;
  const std::error_code refusal =
      memory::attempt([&] { made = env.regions.register_memory(*carrier, bytes, wanted, error); });
  if (refusal) error = refusal;
  if (!error) return made;
  env.log([&] {
    return fmt::format("{} bytes go through packets, unregistered: {}", bytes.size(),
                       error.message());
  });
  return {};
}

path_entry::path_entry(path_table& paths, path_token token, std::unique_ptr<path> way,
                       route& listener)
    : paths_{paths}, token_{token}, way_{std::move(way)} {
  if (const faults& wanted = paths.env.injected; wanted.need_repair() || wanted.reset > 0) {
    way_ = std::make_unique<faulty_path>(std::move(way_), paths.faults_, paths.traits.lossless);
  }
  paths_.routes_.emplace(token_, &listener);
}

path_entry::~path_entry() { paths_.routes_.erase(token_); }

void path_entry::hand_over_to(route& listener) noexcept {
  paths_.routes_.find(token_)->second = &listener;
}

std::size_t path_entry::packet_limit() const noexcept {
  return std::clamp(way_->packet_limit(), smallest_packet_bytes, paths_.traits.packet_bytes);
}

void path_entry::inject(const packet_header& header, std::span<const std::byte> body,
                        std::size_t padded_bytes) const noexcept {
  const std::size_t least = paths_.traits.lossless ? 0 : padded_bytes;
  const auto bytes = std::span{paths_.injected_}.first(std::max(header_bytes + body.size(), least));
  std::byte* const padding = std::ranges::copy(body, serial::encode(bytes.data(), header)).out;
  std::fill(padding, std::to_address(bytes.end()), std::byte{0});
  seal_packet(bytes, link_traits{.intact = false});  // Every version understands a checksum.
  way_->inject(bytes);
}

}  // namespace weft::transport
