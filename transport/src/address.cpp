#include <charconv>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/serial/typed_text.hpp>
#include <weft/transport/address.hpp>

#include "posix/socket_address.hpp"

namespace weft::transport {
namespace {

constexpr std::size_t longest_host = 253;
constexpr std::size_t longest_name = 80;

bool is_host_name(std::string_view host) {
  return !host.empty() && host.size() <= longest_host &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._") == std::string::npos;
}

// libfabric would read an empty name, or one with a caret, as leave to choose for itself.
bool is_known_scheme(std::string_view scheme) {
  if (!scheme.starts_with(address::provider_prefix)) {
    return scheme == "tcp" || scheme == "udp" || scheme == "shm";
  }
  const std::string_view name = scheme.substr(address::provider_prefix.size());
  return !name.empty() && !name.starts_with(';') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-;") == std::string::npos;
}

bool is_endpoint_name(std::string_view digits) {
  return digits.size() % 2 == 0 && digits.size() <= address::longest_endpoint_name_digits &&
         digits.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
}

}  // namespace

address address::parse(std::string_view text) {
  const auto malformed = [text](std::string_view why) {
    return std::system_error{errc::bad_address, fmt::format("{} {}", serial::in_quotes(text), why)};
  };

  std::string_view rest = serial::trimmed(text);
  const auto scheme_end = rest.find("://");
  if (scheme_end == std::string::npos || scheme_end == 0) throw malformed("names no transport");
  address result;
  result.scheme = serial::lower_case(rest.substr(0, scheme_end));
  rest.remove_prefix(scheme_end + 3);
  if (!is_known_scheme(result.scheme)) {
    throw std::system_error{errc::unknown_transport, serial::in_quotes(result.scheme)};
  }
  if (rest.ends_with('/')) rest.remove_suffix(1);

  if (result.is_named()) {
    result.host = serial::lower_case(rest);
    if (rest.size() > longest_name || !(rest.empty() || is_host_name(result.host))) {
      throw malformed("needs a name of up to 80 letters, digits, dots, dashes and underscores");
    }
    return result;
  }

  if (result.scheme.starts_with(provider_prefix) && is_endpoint_name(rest)) {
    result.host = serial::lower_case(rest);
    result.names_endpoint = true;
    return result;
  }

  const auto colon = rest.rfind(':');
  if (colon == std::string::npos || rest.ends_with(']')) throw malformed("has no port");
  const char* end = rest.data() + rest.size();
  const auto [stop, failure] = std::from_chars(rest.data() + colon + 1, end, result.port);
  if (failure != std::errc{} || stop != end) throw malformed("needs a port from 0 to 65535");

  const auto host = rest.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    result.host = host.substr(1, host.size() - 2);  // A zone's letter case matters.
    const bool whole = !result.host.contains('\0');
    if (!whole || result.needs_lookup()) throw malformed("has no IPv6 address in its brackets");
  } else {
    result.host = serial::lower_case(host);
    if (!is_host_name(result.host)) throw malformed("has no valid host");
  }
  return result;
}

std::string address::to_string() const {
  if (is_named()) return fmt::format("{}://{}", scheme, host);
  const bool ipv6 = host.contains(':');
  return ipv6 ? fmt::format("{}://[{}]:{}", scheme, host, port)
              : fmt::format("{}://{}:{}", scheme, host, port);
}

bool address::needs_lookup() const { return !is_named() && !socket_address::from(*this); }

bool address::is_loopback() const {
  if (is_named()) return scheme == "shm" || scheme == "ofi+shm";
  const auto numeric = socket_address::from(*this);
  return numeric && numeric->is_loopback();
}

}  // namespace weft::transport
