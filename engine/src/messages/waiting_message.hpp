#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

#include <weft/detail/messaging.hpp>
#include <weft/error.hpp>
#include <weft/memory/keyed_queue.hpp>

namespace weft::detail {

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

  [[nodiscard]] std::size_t block_bytes() const noexcept { return sizeof *this + stored_bytes(); }
  /// Why the bytes of an offer that `is_void` will never come.
  [[nodiscard]] std::error_code failure() const noexcept {
    if (state == form::withdrawn) return errc::withdrawn;
    return state == form::closed ? errc::closed : errc::peer_lost;
  }
  [[nodiscard]] bool is_void() const noexcept { return state >= form::withdrawn; }

  /// Whether it is in the mailboxes.
  [[nodiscard]] bool is_stored() const noexcept {
    return memory::linked<memory::in_order<of_engine>>(*this);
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

}  // namespace weft::detail
