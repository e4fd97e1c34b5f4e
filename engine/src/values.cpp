#include <weft/detail/values.hpp>
#include <weft/peer.hpp>

#include "core.hpp"
#include "cursor.hpp"

namespace weft::detail {

void value_send::begin() {
  if (value_.error()) return core::of(target).complete(*this, value_.error());
  whole_ = {const_cast<std::byte*>(value_.bytes().data()), value_.bytes().size()};
  bytes = list_of(whole_);
  send_operation::begin();
}

void packed_receive::conclude() noexcept {
  // On the engine's own thread, the block goes back without a lock.
  if (owned.block && !foreign) {
    const auto [cache, block_bytes] = owned.block.get_deleter();
    cache->give_back(owned.block.release(), block_bytes);
  }
  owned = {};
  if (about_ != nullptr) *about_ = {arrived_tag, size, peer{take_source()}};
}

}  // namespace weft::detail
