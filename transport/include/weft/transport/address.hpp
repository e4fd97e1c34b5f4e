#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace weft::transport {

struct address {
  /// Starts a scheme that names one of libfabric's providers.
  static constexpr std::string_view provider_prefix = "ofi+";
  static constexpr std::size_t longest_endpoint_name_digits = 112;

  /// Accepts any letter case, surrounding white space and a trailing slash. Throws
  /// `std::system_error` with `errc::bad_address` or `errc::unknown_transport`.
  [[nodiscard]] static address parse(std::string_view text);

  [[nodiscard]] std::string to_string() const;

  /// Whether it is a name of the transport's own, in `host`, with no port.
  [[nodiscard]] bool is_named() const noexcept { return names_endpoint || scheme == "shm"; }
  /// Whether the host is a name that must be looked up before a link can use it.
  [[nodiscard]] bool needs_lookup() const;
  [[nodiscard]] bool is_loopback() const;

  friend bool operator==(const address&, const address&) = default;

  std::string scheme;
  std::string host;  ///< Without brackets.
  std::uint16_t port = 0;
  bool names_endpoint = false;  ///< `host` is a provider's name for an endpoint, in hex, or empty.
  /// What a peer at this address must prove beside the engine's secret. It is not part of the text.
  std::string secret{};
};

}  // namespace weft::transport
