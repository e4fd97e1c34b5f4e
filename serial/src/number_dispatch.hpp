#pragma once

#include <cassert>
#include <cstdint>

#include <weft/pack_type.hpp>

namespace weft::serial {

/// Calls `use` with a zero of the C++ type for an integer's tag.
template <class Use>
auto with_integer(pack_type type, Use use) {
  switch (type) {
    case pack_type::int8:
      return use(std::int8_t{});
    case pack_type::int16:
      return use(std::int16_t{});
    case pack_type::int32:
      return use(std::int32_t{});
    case pack_type::int64:
      return use(std::int64_t{});
    case pack_type::uint8:
      return use(std::uint8_t{});
    case pack_type::uint16:
      return use(std::uint16_t{});
    case pack_type::uint32:
      return use(std::uint32_t{});
    default:
      assert(type == pack_type::uint64);
      return use(std::uint64_t{});
  }
}

/// The same for any number's tag.
template <class Use>
auto with_number(pack_type type, Use use) {
  if (type == pack_type::float32) return use(float{});
  if (type == pack_type::float64) return use(double{});
  return with_integer(type, use);
}

}  // namespace weft::serial
