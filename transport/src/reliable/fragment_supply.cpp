#include "fragment_supply.hpp"

#include <algorithm>
#include <utility>

namespace weft::transport {

using memory::fragment;
using memory::fragment_class;

bool fragment_supply::reserve(std::size_t count) noexcept {
  if (!fits(packet_bytes_, count * pools_.max.fragment_bytes())) return false;
  if (!max_line_.within_share()) return false;
  max_line_.asked = true;
  const bool admitted = pools_.max.admit(max_line_, count);
  if (admitted) relieved_ = false;
  if (!admitted) {
    if (!relieved_ || max_line_.held > 0 || !pools_.relief.ensure_free(count)) return false;
    pools_.max.leave(max_line_);
  }
  memory::fragment_pool& from = admitted ? pools_.max : pools_.relief;
  for (; count > 0; --count) reserved_.push_back(*count_taken(from.take()));
  return true;
}

fragment* fragment_supply::take_packet(std::size_t bytes) noexcept {
  if (fragment* set_aside = reserved_.pop_front()) return set_aside;
  if (bytes <= pools_.eager.fragment_bytes() && fits(packet_bytes_, bytes)) {
    if (fragment* small = pools_.eager.take()) return count_taken(small);
  }
  return reserve(1) ? reserved_.pop_front() : nullptr;
}

fragment* fragment_supply::take_user(std::span<const std::byte> bytes) noexcept {
  if (!fits(user_bytes_, bytes.size()) || !user_line_.within_share()) return nullptr;
  user_line_.asked = true;
  if (!pools_.user.admit(user_line_, 1)) return nullptr;
  fragment* taken = pools_.user.take();
  // A user fragment is only ever read.
  taken->storage = {const_cast<std::byte*>(bytes.data()), bytes.size()};
  taken->size = bytes.size();
  return count_taken(taken);
}

fragment* fragment_supply::take_from_reserve() noexcept {
  return holds_reserve_ ? nullptr : count_taken(pools_.reserve.take());
}

fragment* fragment_supply::count_taken(fragment* taken) noexcept {
  if (taken == nullptr) return nullptr;
  (taken->kind == fragment_class::user ? user_bytes_ : packet_bytes_) += taken->capacity();
  taken->charge = taken->capacity();
  if (taken->kind == fragment_class::user) taken_since_pressure_ += taken->charge;
  if (taken->kind == fragment_class::max) ++max_line_.held;
  if (taken->kind == fragment_class::user) ++user_line_.held;
  if (taken->kind == fragment_class::reserve) holds_reserve_ = true;
  return taken;
}

void fragment_supply::on_filled(fragment& filled) noexcept {
  const std::size_t charge = std::max(filled.size, filled.capacity() / 8);
  packet_bytes_ -= std::exchange(filled.charge, charge) - charge;
  taken_since_pressure_ += charge;
}

void fragment_supply::give_back(fragment& used) noexcept {
  (used.kind == fragment_class::user ? user_bytes_ : packet_bytes_) -= used.charge;
  if (used.kind == fragment_class::max) --max_line_.held;
  if (used.kind == fragment_class::user) --user_line_.held;
  if (used.kind == fragment_class::reserve) holds_reserve_ = false;
  if (held_bytes() == 0) taken_since_pressure_ = 0;
  used.release();
}

void fragment_supply::end_turn() noexcept {
  for (place_in_line* place : {&max_line_, &user_line_}) {
    if (!std::exchange(place->asked, false)) place->pool.leave(*place);
  }
}

bool fragment_supply::consume_pressure() noexcept {
  const auto scarce = [](const place_in_line& place) {
    return place.held > 0 && place.pool.in_use() > place.pool.available();
  };
  const bool pressed = taken_since_pressure_ >= window_bytes_ / 4 || holds_reserve_ ||
                       scarce(max_line_) || scarce(user_line_);
  if (pressed) taken_since_pressure_ = 0;
  return pressed;
}

}  // namespace weft::transport
