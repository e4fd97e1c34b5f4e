#include <algorithm>
#include <cstring>
#include <utility>

#include <weft/serial/number.hpp>

#include "number_dispatch.hpp"

namespace weft::serial {

bool all_fit(const run& integers, pack_type wanted) noexcept {
  return with_integer(integers.element, [&]<class From>(From) {
    From lowest = 0;
    From highest = 0;
    for (std::size_t i = 0; i < integers.count; ++i) {
      const auto next = load<From>(integers.data + i * sizeof(From));
      lowest = std::min(lowest, next);
      highest = std::max(highest, next);
    }
    return with_integer(wanted, [=]<class To>(To) {
      return std::in_range<To>(lowest) && std::in_range<To>(highest);
    });
  });
}

void convert(const run& integers, pack_type wanted, std::span<std::byte> to) noexcept {
  with_integer(integers.element, [&]<class From>(From) {
    with_integer(wanted, [&]<class To>(To) {
      for (std::size_t i = 0; i < integers.count; ++i) {
        const auto next = static_cast<To>(+load<From>(integers.data + i * sizeof(From)));
        std::memcpy(&to[i * sizeof next], &next, sizeof next);
      }
    });
  });
}

}  // namespace weft::serial
