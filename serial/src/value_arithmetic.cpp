#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

#include <weft/value.hpp>

#include "number_dispatch.hpp"

namespace weft {
namespace {

enum class arithmetic : std::uint8_t { add, subtract, multiply, divide };

/// Nothing if the result overflows.
template <std::integral T>
std::optional<T> calculate(arithmetic what, T left, T right) {
  T result{};
  bool overflowed = false;
  if (what == arithmetic::add) {
    overflowed = __builtin_add_overflow(left, right, &result);
  } else if (what == arithmetic::subtract) {
    overflowed = __builtin_sub_overflow(left, right, &result);
  } else if (what == arithmetic::multiply || std::cmp_equal(right, -1)) {
    // Dividing by -1 is multiplying by it, and is the one division that can overflow.
    overflowed = __builtin_mul_overflow(left, right, &result);
  } else {
    result = static_cast<T>(left / right);
  }
  return overflowed ? std::nullopt : std::optional{result};
}

/// An infinity or NaN that goes in may come out. Only a new infinity is an overflow.
template <std::floating_point T>
std::optional<T> calculate(arithmetic what, T left, T right) {
  const T result = what == arithmetic::add        ? left + right
                   : what == arithmetic::subtract ? left - right
                   : what == arithmetic::multiply ? left * right
                                                  : left / right;
  const bool overflowed = std::isinf(result) && std::isfinite(left) && std::isfinite(right);
  return overflowed ? std::nullopt : std::optional{result};
}

bool does_arithmetic(pack_type type) { return serial::is_number(type) || type == pack_type::byte; }

/// Changes `item`, the bytes of a value of `type`. If `right` is empty, the operand is 1.
std::error_code update(arithmetic what, pack_type type, std::span<std::byte> item,
                       std::span<const std::byte> right) {
  const pack_type right_type = right.empty() ? type : static_cast<pack_type>(right.front());
  if (!does_arithmetic(type) || !does_arithmetic(right_type)) {
    return make_error_code(pack_errc::not_a_number);
  }
  if (type != right_type) return make_error_code(pack_errc::mixed_types);

  const pack_type number = type == pack_type::byte ? pack_type::uint8 : type;
  return serial::with_number(number, [&]<class T>(T zero) {
    const T operand = right.empty() ? T{1} : serial::load_flat<T>(&right[1]);
    if (what == arithmetic::divide && operand == zero) {
      return make_error_code(pack_errc::division_by_zero);
    }
    std::byte* const after_tag = &item[1];
    const std::optional<T> result = calculate(what, serial::load_flat<T>(after_tag), operand);
    if (!result) return make_error_code(pack_errc::overflow);
    serial::store_flat(after_tag, *result);
    return std::error_code{};
  });
}

}  // namespace

std::error_code value::add(const value& other) noexcept {
  return update(arithmetic::add, type(), bytes_, other.bytes());
}

std::error_code value::subtract(const value& other) noexcept {
  return update(arithmetic::subtract, type(), bytes_, other.bytes());
}

std::error_code value::multiply(const value& other) noexcept {
  return update(arithmetic::multiply, type(), bytes_, other.bytes());
}

std::error_code value::divide(const value& other) noexcept {
  return update(arithmetic::divide, type(), bytes_, other.bytes());
}

std::error_code value::increment() noexcept { return update(arithmetic::add, type(), bytes_, {}); }

std::error_code value::decrement() noexcept {
  return update(arithmetic::subtract, type(), bytes_, {});
}

}  // namespace weft
