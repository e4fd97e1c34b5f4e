#include "interfaces.hpp"

#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>
#include <memory>
#include <optional>
#include <sstream>

#include <asio/ip/udp.hpp>
#include <climits>
#include <fmt/format.h>

#include <weft/serial/typed_text.hpp>

#include "join_error.hpp"

namespace weft::detail {
namespace {

asio::ip::address ip_address_in(const sockaddr& kernels) {
  asio::ip::udp::endpoint copy;
  std::memcpy(copy.data(), &kernels,
              kernels.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
  return copy.address();
}

std::vector<unsigned char> octets_of(const asio::ip::address& host) {
  const auto copied = [](const auto& all) { return std::vector(all.begin(), all.end()); };
  return host.is_v4() ? copied(host.to_v4().to_bytes()) : copied(host.to_v6().to_bytes());
}

struct subnet {
  /// Takes `address/bits`, or an address alone, which may be in brackets as in a URL.
  static std::optional<subnet> parse(std::string_view text) {
    const auto slash = text.find('/');
    std::string_view host = text.substr(0, slash);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    std::error_code error;
    const auto base = asio::ip::make_address(std::string{host}, error);
    if (error) return std::nullopt;
    subnet result{octets_of(base), base.is_v4() ? 32U : 128U};
    if (slash == std::string_view::npos) return result;
    const unsigned most_bits = result.bits;
    const char* end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data() + slash + 1, end, result.bits);
    if (failure != std::errc{} || stop != end || result.bits > most_bits) return std::nullopt;
    return result;
  }

  [[nodiscard]] bool contains(const asio::ip::address& host) const {
    const std::vector<unsigned char> other = octets_of(host);
    if (other.size() != octets.size()) return false;
    for (unsigned bit = 0; bit < bits; ++bit) {
      if (((other[bit / 8] ^ octets[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
    }
    return true;
  }

  std::vector<unsigned char> octets;
  unsigned bits;
};

}  // namespace

std::vector<interface_address> local_addresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw std::system_error{errno, std::system_category(), "getifaddrs"};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> all{first, freeifaddrs};

  std::vector<interface_address> found;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    const int family = each->ifa_addr != nullptr ? each->ifa_addr->sa_family : AF_UNSPEC;
    if ((family != AF_INET && family != AF_INET6) || (each->ifa_flags & IFF_RUNNING) == 0) continue;
    interface_address next{each->ifa_name, ip_address_in(*each->ifa_addr)};
    if (next.host.is_v6() && next.host.to_v6().is_link_local()) continue;
    for (const unsigned char octet : octets_of(ip_address_in(*each->ifa_netmask))) {
      next.prefix_bits += static_cast<unsigned>(std::popcount(octet));
    }
    found.push_back(std::move(next));
  }
  std::ranges::stable_partition(found, [](const auto& each) { return each.host.is_v4(); });
  return found;
}

std::string default_route_interface() {
  std::ifstream table{"/proc/thread-self/net/route"};
  std::string best;
  unsigned long least_metric = ULONG_MAX;
  for (std::string line; std::getline(table, line);) {
    std::istringstream columns{line};
    std::string name;
    std::string skipped;
    std::string mask;
    unsigned long metric = 0;
    // The destination, gateway, flags, references and uses come in between.
    columns >> name >> skipped >> skipped >> skipped >> skipped >> skipped >> metric >> mask;
    if (mask != "00000000" || metric >= least_metric) continue;
    least_metric = metric;
    best = name;
  }
  return best;
}

asio::ip::address named_address(std::string_view wanted,
                                const std::vector<interface_address>& candidates) {
  wanted = serial::trimmed(wanted);
  auto found = std::ranges::find(candidates, wanted, &interface_address::name);
  if (found != candidates.end()) return found->host;

  const std::optional<subnet> range = subnet::parse(wanted);
  found = std::ranges::find_if(candidates, [&](const interface_address& each) {
    return range ? range->contains(each.host)
                 : serial::lower_case(each.name) == serial::lower_case(wanted);
  });
  if (found != candidates.end()) return found->host;

  std::string listed;
  for (const interface_address& each : candidates) {
    listed += fmt::format("{}{} ({}/{})", listed.empty() ? "" : ", ", each.name,
                          each.host.to_string(), each.prefix_bits);
  }
  throw std::system_error{join_error(
      join_errc::bad_option,
      fmt::format("no running interface {} {}; this host has {}", range ? "is in" : "is named",
                  serial::in_quotes(wanted), listed.empty() ? "none" : listed))};
}

asio::ip::address default_address(std::string_view preferred,
                                  const std::vector<interface_address>& candidates) {
  auto found = std::ranges::find(candidates, preferred, &interface_address::name);
  if (found == candidates.end() || found->host.is_loopback()) {
    found =
        std::ranges::find_if(candidates, [](const auto& each) { return !each.host.is_loopback(); });
  }
  return found != candidates.end() ? found->host : asio::ip::address_v4::loopback();
}

}  // namespace weft::detail
