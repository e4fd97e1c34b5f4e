#include <algorithm>
#include <compare>
#include <tuple>

#include <weft/value.hpp>

#include "item.hpp"
#include "number_dispatch.hpp"

namespace weft {
namespace {

std::weak_ordering compare_data(const serial::head& left, const serial::head& right) {
  const pack_type type = serial::is_number(left.type)      ? left.type
                         : left.element != pack_type::none ? left.element
                                                           : pack_type::uint8;
  return serial::with_number(type, [&]<class T>(T) -> std::weak_ordering {
    const std::size_t common = std::min(left.data.size(), right.data.size());
    for (std::size_t at = 0; at < common; at += sizeof(T)) {
      const std::weak_ordering order = std::weak_order(serial::load_flat<T>(&left.data[at]),
                                                       serial::load_flat<T>(&right.data[at]));
      if (std::is_neq(order)) return order;
    }
    return left.data.size() <=> right.data.size();
  });
}

/// If the items are equal, leaves both walkers after them.
std::weak_ordering compare_items(serial::walker& lefts, serial::walker& rights) {
  const auto kind = [](const serial::head& item) {
    return std::tie(item.type, item.element, item.id, item.numerator, item.denominator);
  };
  const serial::head left = lefts.enter();
  const serial::head right = rights.enter();
  std::weak_ordering order = kind(left) <=> kind(right);
  if (std::is_eq(order)) order = compare_data(left, right);
  for (std::size_t i = 0; std::is_eq(order) && i < std::min(left.children, right.children); ++i) {
    order = compare_items(lefts, rights);
  }
  return std::is_eq(order) ? std::weak_ordering{left.children <=> right.children} : order;
}

}  // namespace

std::weak_ordering operator<=>(const value& left, const value& right) noexcept {
  serial::walker lefts{left.bytes()};
  serial::walker rights{right.bytes()};
  return compare_items(lefts, rights);
}

}  // namespace weft
