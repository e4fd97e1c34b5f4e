// Where receives and messages wait for each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

#include <weft/detail/messaging.hpp>
#include <weft/memory/keyed_queue.hpp>

namespace weft::detail {

struct inbound_lane;

// A waiting message is in its peer's mailbox and its engine's, and an offer can be found by its id.
struct of_peer;
struct of_engine;
struct by_offer;

/// A message that has arrived and has not been read. An eager one's bytes follow it in its block.
struct alignas(16) waiting_message : memory::keyed_hooks<of_peer>,
                                     memory::keyed_hooks<of_engine>,
                                     memory::keyed_hooks<by_offer>,
                                     mail {
  enum class form : std::uint8_t {
    eager,
    offered,
    fetching,   ///< A copy whose bytes are on their way into its block.
    withdrawn,  ///< An offer that its sender has cancelled.
    closed,     ///< An offer that this side, by closing, has refused.
    lost,       ///< An offer whose connection has ended.
  };

  /// Whether reading it takes no waiting.
  [[nodiscard]] bool at_hand() const noexcept {
    return state != form::offered && state != form::fetching;
  }
  [[nodiscard]] std::size_t stored_bytes() const noexcept { return has_payload ? size : 0; }
  [[nodiscard]] part payload() noexcept {
    return {reinterpret_cast<std::byte*>(this + 1), stored_bytes()};
  }

  /// Ends a probe's claim. The message is then in no mailbox.
  void unclaim() noexcept {
    claimed = false;
    memory::unlink<memory::in_order<of_peer>>(*this);
  }

  inbound_lane* lane = nullptr;
  std::uint64_t tag = 0;
  std::size_t size = 0;
  std::uint64_t rank = 0;  ///< The lowest has waited longest.
  std::uint64_t offer_id = 0;
  receive_operation* reader = nullptr;  ///< Has matched it while it is being fetched.
  form state = form::eager;
  bool has_payload = false;
  bool is_copy = false;
  bool discarded = false;  ///< While it is being fetched.
  bool claimed = false;    ///< By a probe, and so in no mailbox.
};

/// The receives that wait on one channel, of one peer or of any.
class posted_receives {
 public:
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  void push_back(receive_operation& waiting) noexcept {
    waiting.posted_in = this;
    ++size_;
    waiting.wanted().exact() ? exact_.push_back(waiting) : masked_.push_back(waiting);
  }

  /// Returns a receive to the place that its rank gives it.
  void put_back(receive_operation& waiting) {
    const auto younger = [&](const receive_operation& other) { return other.rank > waiting.rank; };
    waiting.posted_in = this;
    ++size_;
    waiting.wanted().exact() ? exact_.insert_before_first(waiting, younger)
                             : masked_.insert_before_first(waiting, younger);
  }

  static void remove(receive_operation& waiting) noexcept {
    posted_receives& home = *std::exchange(waiting.posted_in, nullptr);
    --home.size_;
    waiting.wanted().exact() ? home.exact_.erase(waiting)
                             : memory::unlink<memory::in_order<receive_operation>>(waiting);
  }

  /// Null if there is none.
  [[nodiscard]] receive_operation* oldest() const noexcept {
    return older(exact_.oldest_first().front(), masked_.front());
  }
  /// Constant in the number of exact receives, and linear in the number of masked ones.
  [[nodiscard]] receive_operation* oldest_for(std::uint64_t tag) {
    const auto accepts = [tag](const receive_operation& each) {
      return each.wanted().accepts(tag);
    };
    return older(exact_.find(tag), masked_.find(accepts));
  }

  [[nodiscard]] static receive_operation* older(receive_operation* one,
                                                receive_operation* other) noexcept {
    return one == nullptr || (other != nullptr && other->rank < one->rank) ? other : one;
  }

 private:
  using exact_queue =
      memory::keyed_queue<receive_operation, receive_operation, &receive_operation::tag>;

  exact_queue exact_;
  exact_queue::ordered_list masked_;
  std::size_t size_ = 0;
};

/// No message in it matches any receive in it.
template <class Scope>
struct mailbox {
  [[nodiscard]] waiting_message* oldest_matching(match wanted) {
    if (wanted.exact()) return messages.find(wanted.tag);
    return messages.oldest_first().find(
        [wanted](const waiting_message& each) { return wanted.accepts(each.tag); });
  }

  posted_receives receives;
  memory::keyed_queue<waiting_message, Scope, &waiting_message::tag> messages;
  bool in_use = false;  ///< A receive has looked into it, or past it.
};

}  // namespace weft::detail
