#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/transport/stall_watch.hpp>

#include "credit/receive_window.hpp"
#include "mailbox.hpp"

namespace weft::detail {

class message_receiver;

/// The receiving end of one channel of one peer: who waits there, and the credit that it gives.
/// Its hook is for the time that its sender is starved.
struct inbound_lane : memory::list_hook<> {
  inbound_lane(message_receiver& of, std::uint16_t number, any_peer_mailbox& of_engine,
               budget& funds, std::size_t window_bytes) noexcept
      : receiver{of}, channel{number}, any_peer{of_engine}, window{funds, window_bytes} {}

  /// Of those for this peer and those for any. Null if there is none.
  [[nodiscard]] receive_operation* oldest_receive_for(std::uint64_t tag) noexcept {
    return posted_receives::older(own.receives.oldest_for(tag), any_peer.receives.oldest_for(tag));
  }
  /// Whether any receive waits here, or a message is stored for one of such a scope.
  [[nodiscard]] bool is_contested(bool for_any_peer) const noexcept {
    return own.receives.size() + any_peer.receives.size() > 0 ||
           !(for_any_peer ? any_peer.messages.empty() : own.messages.empty());
  }
  /// Whether a message that arrives with `tag` is the next for a receive that starts now.
  [[nodiscard, gnu::noinline]] bool is_next_for(std::uint64_t tag, match wanted,
                                                bool for_any_peer) noexcept {
    return oldest_receive_for(tag) == nullptr &&
           (for_any_peer ? any_peer.messages.oldest_matching(wanted)
                         : own.messages.oldest_matching(wanted)) == nullptr;
  }

  void add(waiting_message& waiting) noexcept {
    own.messages.add(waiting);
    any_peer.messages.add(waiting);
  }
  /// Nothing happens if it is in no mailbox.
  void remove(waiting_message& waiting) noexcept {
    if (!waiting.is_stored()) return;
    own.messages.erase(waiting);
    any_peer.messages.erase(waiting);
  }

  message_receiver& receiver;
  const std::uint16_t channel;
  mailbox<of_peer> own;
  any_peer_mailbox& any_peer;
  /// Offers whose bytes will never come. They fail a receive only if a message follows them, so
  /// that no gap goes unnoticed.
  memory::intrusive_list<waiting_message, memory::in_order<of_peer>> void_offers;
  receive_window window;
  std::uint64_t reliefs = 0;  ///< Times that a message was read, or the sender given credit.
  transport::stall_watch starving;
};

}  // namespace weft::detail
