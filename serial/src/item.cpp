#include "item.hpp"

#include <cassert>
#include <limits>

#include <weft/serial/header.hpp>
#include <weft/serial/unpacking.hpp>

namespace weft::serial {
namespace {

position read_data(input& in, position at, std::uint64_t count, std::size_t width, head& to) {
  const position end = at != nullptr ? in.skip(at, count, width) : nullptr;
  if (end == nullptr) return nullptr;
  to.count = static_cast<std::size_t>(count);
  to.data = {at, end};
  return end;
}

position read_counted_data(input& in, position at, std::size_t width, head& to) {
  std::uint64_t count = 0;
  if (at != nullptr) at = in.get_count(at, count);
  return read_data(in, at, count, width, to);
}

position read_element_type(input& in, position at, bool (*allowed)(pack_type), head& to) {
  std::byte tag{};
  if (at != nullptr) at = in.get(at, tag);
  to.element = static_cast<pack_type>(tag);
  return at != nullptr && !allowed(to.element) ? in.fail(pack_errc::malformed) : at;
}

position read_period(input& in, position at, head& to) {
  at = in.get_count(at, to.numerator);
  if (at != nullptr) at = in.get_count(at, to.denominator);
  return at != nullptr && (to.numerator == 0 || to.denominator == 0) ? in.fail(pack_errc::malformed)
                                                                     : at;
}

position read_id(input& in, position at, head& to) {
  std::uint64_t id = 0;
  at = in.get_count(at, id);
  if (at != nullptr && id > std::numeric_limits<std::uint32_t>::max())
    return in.fail(pack_errc::malformed);
  to.id = static_cast<std::uint32_t>(id);
  to.count = to.children = 1;
  return at;
}

position read_children(input& in, position at, std::size_t items_each, head& to) {
  std::uint64_t count = 0;
  at = in.get_count(at, count);
  if (at == nullptr || in.skip(at, count, items_each) == nullptr) return nullptr;
  to.count = static_cast<std::size_t>(count);
  to.children = to.count * items_each;
  return at;
}

}  // namespace

position read_head(input& in, position at, head& to) noexcept {
  std::byte tag{};
  at = in.get(at, tag);
  if (at == nullptr) return nullptr;
  to = {{static_cast<pack_type>(tag)}};

  bool flag = false;
  switch (to.type) {
    case pack_type::boolean:
      return in.get_flag(at, flag) != nullptr ? read_data(in, at, 1, 1, to) : nullptr;
    case pack_type::byte:
      return read_data(in, at, 1, 1, to);
    case pack_type::string:
    case pack_type::blob:
      return read_counted_data(in, at, 1, to);
    case pack_type::buffer: {
      at = read_counted_data(in, at, 1, to);
      const status inner = at != nullptr ? check_header(to.data) : 0;
      return inner != 0 ? in.fail(inner) : at;
    }
    case pack_type::array:
      at = read_element_type(in, at, is_number, to);
      return read_counted_data(in, at, width_of(to.element), to);
    case pack_type::enumeration:
      at = read_element_type(in, at, is_integer, to);
      return read_data(in, at, 1, width_of(to.element), to);
    case pack_type::duration:
      at = read_element_type(in, read_period(in, at, to), is_number, to);
      return read_data(in, at, 1, width_of(to.element), to);
    case pack_type::optional:
      at = in.get_flag(at, flag);
      to.count = to.children = flag ? 1 : 0;
      return at;
    case pack_type::variant:
    case pack_type::named:
      return read_id(in, at, to);
    case pack_type::tuple:
    case pack_type::list:
      return read_children(in, at, 1, to);
    case pack_type::map:
      return read_children(in, at, 2, to);
    default:
      if (!is_number(to.type)) return in.fail(pack_errc::malformed);
      return read_data(in, at, 1, width_of(to.type), to);
  }
}

position skip_item(input& in, position at, unsigned depth) noexcept {
  head item;
  at = read_head(in, at, item);
  if (at != nullptr && is_container(item.type) && depth >= max_pack_nesting) {
    return in.fail(pack_errc::too_deep);
  }
  for (std::size_t i = 0; at != nullptr && i < item.children; ++i)
    at = skip_item(in, at, depth + 1);
  return at;
}

status peek_at(const unread& items, item_info& next) noexcept {
  if (items.mode != pack_mode::described) return status_of(pack_errc::not_described);
  if (items.bytes.empty()) return status_of(pack_errc::end_of_buffer);
  input in{items.bytes};
  head item;
  if (read_head(in, in.begin(), item) != nullptr) next = static_cast<const item_info&>(item);
  return in.outcome();
}

head walker::enter() noexcept {
  head item;
  at_ = read_head(in_, at_, item);
  assert(at_ != nullptr);
  return item;
}

std::span<const std::byte> walker::skip() noexcept {
  const position start = at_;
  at_ = skip_item(in_, at_, 0);
  assert(at_ != nullptr);
  return {start, at_};
}

}  // namespace weft::serial
