#include "posted_receives.hpp"

#include <algorithm>

#include <weft/memory/attempt.hpp>

namespace weft::detail {

void posted_receives::add(receive_operation& waiting) noexcept {
  const auto younger = [&](const receive_operation& other) { return other.rank > waiting.rank; };
  const auto insert = [&](auto& into, const receive_operation* last) {
    last == nullptr || !younger(*last) ? into.push_back(waiting)
                                       : into.insert_before_first(waiting, younger);
  };
  waiting.posted_in = this;
  waiting.key = key_of(waiting.tag, waiting.mask);
  ++size_;
  waiting.wanted().exact() || count_mask(waiting.mask)
      ? insert(hashed_, hashed_.oldest_first().back())
      : insert(unhashed_, unhashed_.back());
}

// False if the mask cannot be listed.
bool posted_receives::count_mask(std::uint64_t mask) noexcept {
  const auto known = std::ranges::find(masks_, mask, &mask_in_use::mask);
  if (known != masks_.end()) return ++known->receives > 0;
  return masks_.size() < most_masks && !memory::attempt([&] { masks_.push_back({mask, 1}); });
}

void posted_receives::remove_masked(receive_operation& waiting) noexcept {
  if (!memory::linked<memory::in_bucket<receive_operation>>(waiting)) {
    return memory::unlink<memory::in_order<receive_operation>>(waiting);
  }
  hashed_.erase(waiting);
  const auto known = std::ranges::find(masks_, waiting.mask, &mask_in_use::mask);
  if (--known->receives == 0) masks_.erase(known);
}

[[gnu::noinline]] receive_operation* posted_receives::search(std::uint64_t tag) noexcept {
  const auto accepts = [tag](const receive_operation& each) { return each.wanted().accepts(tag); };
  receive_operation* found =
      older(unhashed_.find(accepts), hashed_.find(key_of(tag, match::every_bit), accepts));
  for (const mask_in_use& each : masks_) {
    found = older(found, hashed_.find(key_of(tag, each.mask), accepts));
  }
  return found;
}

}  // namespace weft::detail
