#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <weft/detail/messaging.hpp>
#include <weft/memory/keyed_queue.hpp>

namespace weft::detail {

/// The receives that wait on one channel, of one peer or of any.
///
/// Each is hashed by its mask and the bits that this selects. So a tag takes one lookup for each
/// mask in use, however many receives wait.
class posted_receives {
 public:
  /// Receives with further masks are searched one by one.
  static constexpr std::size_t most_masks = 64;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// In the place that its rank gives it.
  void add(receive_operation& waiting) noexcept;
  static void remove(receive_operation& waiting) noexcept {
    posted_receives& from = *std::exchange(waiting.posted_in, nullptr);
    --from.size_;
    waiting.wanted().exact() ? from.hashed_.erase(waiting) : from.remove_masked(waiting);
  }

  /// Null if there is none.
  [[nodiscard]] receive_operation* oldest() const noexcept {
    return older(hashed_.oldest_first().front(), unhashed_.front());
  }
  [[nodiscard]] receive_operation* oldest_for(std::uint64_t tag) noexcept {
    if (size_ == 0) return nullptr;
    receive_operation* first = oldest();
    return first->wanted().accepts(tag) ? first : search(tag);
  }

  [[nodiscard]] static receive_operation* older(receive_operation* one,
                                                receive_operation* other) noexcept {
    return one == nullptr || (other != nullptr && other->rank < one->rank) ? other : one;
  }

  [[nodiscard]] static std::uint64_t key_of(std::uint64_t tag, std::uint64_t mask) noexcept {
    return (tag & mask) + (mask * 0x9e37'79b9'7f4a'7c15);
  }

  /// The batches that are under way, posted or not, which later receives may have to follow.
  memory::keyed_queue<batch_receive, batch_receive, &batch_receive::first_key> leaders;

 private:
  using queue = memory::keyed_queue<receive_operation, receive_operation, &receive_operation::key>;
  struct mask_in_use {
    std::uint64_t mask;
    std::size_t receives;
  };

  bool count_mask(std::uint64_t mask) noexcept;
  void remove_masked(receive_operation& waiting) noexcept;
  receive_operation* search(std::uint64_t tag) noexcept;

  queue hashed_;
  queue::ordered_list unhashed_;
  std::vector<mask_in_use> masks_;
  std::size_t size_ = 0;
};

}  // namespace weft::detail
