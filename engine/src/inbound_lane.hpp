#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

#include "frame_writer.hpp"
#include "mailbox.hpp"
#include "receive_window.hpp"

namespace weft::detail {

/// The receiving end of one channel of one peer: who waits there, and the credit that it gives.
/// Its hook is for the time that its sender is starved.
struct inbound_lane : memory::list_hook<> {
  inbound_lane(connection& of, std::uint16_t number, mailbox<of_engine>& any_peer, budget& funds,
               std::size_t window_bytes, frame_writer& writer) noexcept
      : home{of},
        channel{number},
        shared{any_peer},
        window{funds, window_bytes},
        writer_{writer},
        backed_up_bytes_{window_bytes / 16} {}

  [[nodiscard]] bool wanted_by_a_receive(std::uint64_t tag) {
    return !(own.receives.empty() && shared.receives.empty()) && oldest_receive_for(tag) != nullptr;
  }
  /// Of those for this peer and those for any. Null if there is none.
  [[nodiscard]] receive_operation* oldest_receive_for(std::uint64_t tag) {
    receive_operation* bound = own.receives.oldest_for(tag);
    return shared.receives.empty() ? bound
                                   : posted_receives::older(bound, shared.receives.oldest_for(tag));
  }

  void push_back(waiting_message& waiting) noexcept {
    own.messages.push_back(waiting);
    shared.messages.push_back(waiting);
  }
  /// Returns a message to the place that its rank gives it.
  void put_back(waiting_message& waiting);
  void remove(waiting_message& waiting) noexcept {
    own.messages.erase(waiting);
    shared.messages.erase(waiting);
  }

  /// Sends credit if the sender should have more, or should hear that messages no longer pile up.
  void top_up() {
    if (window.low() || told_backed_up_ != backed_up()) send_credit(0);
  }
  /// The sender can do nothing until it has `cost`. It stays starved until `feed` returns true.
  void starve(std::size_t cost) noexcept { needs_ = cost; }
  [[nodiscard]] bool feed() { return needs_ == 0 || send_credit(needs_); }

  connection& home;
  const std::uint16_t channel;
  mailbox<of_peer> own;
  mailbox<of_engine>& shared;
  /// Offers whose bytes will never come. They fail a receive only if a message follows them, so
  /// that no gap goes unnoticed.
  memory::intrusive_list<waiting_message, memory::in_order<of_peer>> void_offers;
  receive_window window;
  unsigned full_ticks = 0;  ///< For how long the sender has been starved, with nothing read.

 private:
  [[nodiscard]] bool backed_up() const noexcept {
    return window.unread() > (told_backed_up_ ? 0 : backed_up_bytes_);
  }
  bool send_credit(std::size_t needs);

  frame_writer& writer_;
  std::size_t backed_up_bytes_;
  std::size_t needs_ = 0;
  bool told_backed_up_ = false;
};

}  // namespace weft::detail
