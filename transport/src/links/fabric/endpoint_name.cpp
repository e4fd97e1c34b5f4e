#include "endpoint_name.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include <fmt/format.h>
#include <rdma/fi_cm.h>

namespace weft::transport::fabric {

static_assert(2 * sizeof(return_address) == address::longest_endpoint_name_digits);

bool speaks_ip(const fi_info& provider) noexcept {
  const std::uint32_t format = provider.addr_format;
  return format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6;
}

endpoint_name endpoint_name::of(fid& bound, const fi_info& provider) {
  endpoint_name name;
  name.size_ = name.bytes_.size();
  must(fi_getname(&bound, name.bytes_.data(), &name.size_), "an endpoint name of up to 56 bytes");
  if (speaks_ip(provider)) name.form_ = form::socket;
  if (provider.addr_format == FI_ADDR_STR) name.form_ = form::text;
  return name;
}

endpoint_name endpoint_name::from(const address& where) {
  endpoint_name name;
  if (where.is_named()) {
    name.size_ = std::min(where.host.size() / 2, name.bytes_.size());
    for (std::size_t index = 0; index < name.size_; ++index) {
      const char* digits = &where.host[2 * index];
      std::uint8_t value = 0;
      std::from_chars(digits, digits + 2, value, 16);
      name.bytes_[index] = std::byte{value};
    }
  } else {
    const socket_address target = numeric(where);
    name.form_ = form::socket;
    name.size_ = target.size();
    std::memcpy(name.bytes_.data(), target.data(), name.size_);
  }
  return name;
}

address endpoint_name::to_address(std::string scheme) const {
  if (form_ == form::socket) return as_socket_address().to_address(std::move(scheme));
  address result{.scheme = std::move(scheme), .names_endpoint = true};
  for (const std::byte each : std::span{bytes_}.first(size_)) {
    result.host += fmt::format("{:02x}", std::to_integer<unsigned>(each));
  }
  return result;
}

std::optional<endpoint_name> endpoint_name::sibling(const return_address& claimed) const {
  endpoint_name name;
  name.form_ = form_;
  name.size_ = size_;
  if (form_ == form::text) {
    const auto* end = std::ranges::find(claimed, std::byte{0});
    if (end == claimed.begin() || end == claimed.end()) return std::nullopt;
    name.size_ = static_cast<std::size_t>(end - claimed.begin()) + 1;
  }
  std::copy_n(claimed.begin(), name.size_, name.bytes_.begin());
  const auto family = [](const endpoint_name& of) {
    return of.as_socket_address().data()->sa_family;
  };
  if (form_ == form::socket && family(name) != family(*this)) return std::nullopt;
  return name;
}

socket_address endpoint_name::as_socket_address() const noexcept {
  socket_address result;
  std::memcpy(result.data(), bytes_.data(), socket_address::capacity);
  return result;
}

}  // namespace weft::transport::fabric
