#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include <weft/transport/environment.hpp>

#include "links/faulty_path.hpp"
#include "links/link.hpp"
#include "links/packet.hpp"

namespace weft::transport {

/// Whoever is at our end of a path: a handshake, and later a session.
class route {
 public:
  virtual void on_connected() {}
  /// These two may destroy the route.
  virtual void on_broken(std::error_code why) = 0;
  /// True if the route keeps the fragment.
  virtual bool on_packet(memory::fragment& arrived, const packet& parsed) = 0;
  virtual void on_body() {}

 protected:
  ~route() = default;
};

/// A link, and who is at our end of each of its paths.
class path_table final : public memory::registrar {
 public:
  path_table(environment& of_engine, std::unique_ptr<link> opened);
  path_table(const path_table&) = delete;
  path_table& operator=(const path_table&) = delete;
  ~path_table() { env.regions.detach(*carrier); }

  /// Users' memory, with the link, by way of the engine's regions.
  memory::registration register_memory(std::span<const std::byte> bytes, memory::access wanted,
                                       std::error_code& error) override;

  /// What this engine tells a peer in a handshake.
  [[nodiscard]] std::uint64_t features() const noexcept;

  [[nodiscard]] bool empty() const noexcept { return routes_.empty(); }
  [[nodiscard]] route* find(path_token token) const noexcept {
    const auto found = routes_.find(token);
    return found == routes_.end() ? nullptr : found->second;
  }

  environment& env;
  const std::unique_ptr<link> carrier;
  const link_traits traits;

 private:
  friend class path_entry;

  std::unordered_map<path_token, route*> routes_;
  std::vector<std::byte> injected_;  // Room to put one short packet together.
  fault_source faults_{env};
};

/// Owns a path and its entry in the table.
class path_entry {
 public:
  path_entry(path_table& paths, path_token token, std::unique_ptr<path> way, route& listener);
  path_entry(const path_entry&) = delete;
  path_entry& operator=(const path_entry&) = delete;
  ~path_entry();

  void hand_over_to(route& listener) noexcept;

  [[nodiscard]] path& way() const noexcept { return *way_; }
  /// The largest packet that the link and the route allow.
  [[nodiscard]] std::size_t packet_limit() const noexcept;

  [[nodiscard]] packet_header header(packet_kind kind, std::uint64_t expected = 0) const noexcept {
    return {
        .kind = kind, .token = other_end(token_), .expected = static_cast<std::uint32_t>(expected)};
  }

  /// What ends the body with that sequence number, which this end sends or receives.
  [[nodiscard]] body_mark mark_of_sent(std::uint64_t sequence) const noexcept {
    return mark_of(other_end(token_), sequence);
  }
  [[nodiscard]] body_mark mark_of_received(std::uint64_t sequence) const noexcept {
    return mark_of(token_, sequence);
  }

  /// Sends a short packet that is not kept. On a lossy link it is padded to `padded_bytes`, which
  /// tests whether the path carries packets of that size.
  void inject(const packet_header& header, std::span<const std::byte> body = {},
              std::size_t padded_bytes = 0) const noexcept;

 private:
  [[nodiscard]] static body_mark mark_of(path_token receiver, std::uint64_t sequence) noexcept {
    return serial::encoded(static_cast<std::uint64_t>(receiver) ^ sequence);
  }

  path_table& paths_;
  path_token token_;
  std::unique_ptr<path> way_;
};

}  // namespace weft::transport
