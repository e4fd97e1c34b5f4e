#include <array>

#include <weft/value.hpp>

#include "item.hpp"
#include "number_dispatch.hpp"

namespace weft {

std::span<const std::byte> value::bytes() const noexcept {
  static constexpr std::array empty_tuple{static_cast<std::byte>(pack_type::tuple), std::byte{0}};
  if (bytes_.empty()) return empty_tuple;
  return bytes_;
}

item_info value::info() const noexcept {
  const serial::head item = serial::walker{bytes()}.enter();
  return static_cast<const item_info&>(item);
}

std::vector<value> value::parts() const {
  serial::walker walk{bytes()};
  const serial::head item = walk.enter();
  std::vector<value> inside(item.children);
  for (value& part : inside) {
    const std::span<const std::byte> found = walk.skip();
    part.bytes_.assign(found.begin(), found.end());
  }
  if (item.element == pack_type::none) return inside;

  inside.reserve(item.count);
  serial::with_number(item.element, [&]<class T>(T) {
    for (std::size_t at = 0; at < item.data.size(); at += sizeof(T)) {
      inside.emplace_back(serial::load_flat<T>(&item.data[at]));
    }
  });
  return inside;
}

serial::position value::read(serial::input& in, serial::position at, unsigned depth) {
  const serial::position end = serial::skip_item(in, at, depth);
  if (end == nullptr || !in.charge(static_cast<std::size_t>(end - at))) return nullptr;
  bytes_.assign(at, end);
  return end;
}

void value::check_nesting(unsigned depth) const {
  serial::input in{bytes()};
  if (depth > 0 && serial::skip_item(in, in.begin(), depth) == nullptr) {
    serial::throw_error(pack_errc::too_deep);
  }
}

}  // namespace weft
