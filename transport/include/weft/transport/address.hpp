#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::transport {

struct address {
  /// Accepts any letter case, surrounding white space and a trailing slash. Throws
  /// `std::system_error` with `errc::bad_address`.
  [[nodiscard]] static address parse(std::string_view text);

  [[nodiscard]] std::string to_string() const;

  /// Whether it is a name of the transport's own, in `host`, with no port.
  [[nodiscard]] bool is_named() const noexcept { return scheme == "shm"; }
  /// Whether the host is a name that must be looked up before a link can use it.
  [[nodiscard]] bool needs_lookup() const;
  [[nodiscard]] bool is_loopback() const;

  friend bool operator==(const address&, const address&) = default;

  std::string scheme;
  std::string host;  ///< Without brackets.
  std::uint16_t port = 0;
};

/// `text` in quotes, with anything unprintable escaped, for use in a one-line message.
[[nodiscard]] std::string quoted(std::string_view text);

}  // namespace weft::transport
