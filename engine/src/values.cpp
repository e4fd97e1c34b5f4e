#include <weft/detail/values.hpp>
#include <weft/peer.hpp>

#include "core.hpp"
#include "frames/cursor.hpp"

namespace weft::detail {

void value_send::begin() {
  if (value_.error()) return core::of(target).complete(*this, value_.error());
  whole_ = {const_cast<std::byte*>(value_.bytes().data()), value_.bytes().size()};
  bytes = list_of(whole_);
  send_operation::begin();
}

void packed_receive::conclude() noexcept {
  owned = {};
  if (about_ != nullptr) *about_ = {arrived_tag, size, peer{take_source()}};
}

}  // namespace weft::detail
