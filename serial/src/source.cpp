#include <weft/serial/source.hpp>

#include "item.hpp"
#include "type_registry.hpp"

namespace weft::serial {

position input::mismatch(position at, type_code wanted) noexcept {
  head item;
  if (read_head(*this, at, item) == nullptr) return nullptr;
  const type_code found = item.type == pack_type::array   ? code_of_array(item.element)
                          : item.type == pack_type::named ? code_of_id(item.id)
                                                          : code_of(item.type);
  return fail(wrong_type(wanted, found));
}

position input::get_other_integer(position at, pack_type wanted, std::span<std::byte> to) noexcept {
  head item;
  const position end = read_head(*this, at, item);
  if (end == nullptr) return nullptr;
  if (!is_integer(item.type)) return mismatch(at, code_of(wanted));
  const run integer{item.type, 1, item.data.data()};
  if (!all_fit(integer, wanted)) return fail(pack_errc::out_of_range);
  convert(integer, wanted, to);
  return end;
}

input::long_count input::get_long_count(position at) noexcept {
  std::uint64_t count = 0;
  for (unsigned shift = 0; at != end_; shift += 7) {
    const auto digit = static_cast<std::uint64_t>(*at++);
    // A count has one spelling, and fits in 64 bits.
    if ((shift > 0 && digit == 0) || (shift == 63 && digit > 1)) {
      return {fail(pack_errc::malformed), 0};
    }
    count |= (digit & 0x7f) << shift;
    if (digit < 0x80) return {at, count};
  }
  return {fail(pack_errc::truncated), 0};
}

}  // namespace weft::serial
