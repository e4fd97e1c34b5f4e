#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <system_error>

#include "channel_table.hpp"
#include "cursor.hpp"
#include "frame_writer.hpp"
#include "inbound_lane.hpp"

namespace weft::detail {

/// What to do with a message that no receive wants.
enum class unmatched : std::uint8_t {
  leave,  ///< In its packet, from where a receive that starts soon can take it with one copy.
  store,
};

/// The messages that arrive on one connection: each goes to its receive, or waits for one.
class inbound {
 public:
  inbound(connection& home, budget& funds) noexcept : home_{home}, funds_{funds} {}
  inbound(const inbound&) = delete;
  inbound& operator=(const inbound&) = delete;
  ~inbound();

  [[nodiscard]] inbound_lane& lane(std::uint16_t channel) {
    inbound_lane* known = lanes_.find(channel);
    return known != nullptr ? *known : add_lane(channel);
  }

  // A frame's handler may throw `std::bad_alloc`, but only before it has had any effect.

  /// `rest` is the packet after the frame. A message that is taken is taken off it.
  [[nodiscard]] verdict on_message(const message_frame& frame, std::span<const std::byte>& rest,
                                   unmatched policy);
  /// Whether the next packet starts with more of the last message.
  [[nodiscard]] bool assembling() const noexcept { return unfilled_.left() > 0; }
  void assemble(std::span<const std::byte>& rest);

  [[nodiscard]] verdict on_offer(const offer_frame& frame, unmatched policy);
  [[nodiscard]] verdict on_copy(const offer_frame& frame, unmatched policy);
  void on_withdraw(std::uint64_t id);
  [[nodiscard]] verdict on_want(const want_frame& frame);
  [[nodiscard]] verdict on_spare(const spare_frame& frame);

  /// Gives `waiting`, which is in no mailbox, to `receive`, which is in none either. False if the
  /// receive failed instead, and the message is still there.
  [[nodiscard]] bool give(waiting_message& waiting, receive_operation& receive);
  /// The same for a receive that cannot wait. False, with no error, if the message is not here yet.
  [[nodiscard]] bool give_now(waiting_message& waiting, const buffer_list& space,
                              std::error_code& error);
  /// Gives `waiting` to the oldest receive that can take it. False if there is none.
  [[nodiscard]] bool match(waiting_message& waiting);

  void discard(waiting_message& unclaimed);
  /// Throws away the messages of the channels that no receive for any peer has ever used, and
  /// returns how many.
  std::size_t evict() noexcept;

  void end_turn();
  void on_tick();

  /// Accepts no more offers, because this side is closing or the connection is lost.
  void void_offers(waiting_message::form why) noexcept;
  /// Nothing more arrives. Receives that no stored message matches end with `error`.
  void finish(std::error_code error);
  /// That error, or none.
  [[nodiscard]] std::error_code ending() const noexcept { return ending_; }

  [[nodiscard]] bool starves_a_sender() const noexcept { return !starved_.empty(); }
  [[nodiscard]] std::size_t unread_bytes() const noexcept { return unread_bytes_; }

 private:
  class accepted_message;
  class fetched_copy;

  inbound_lane& add_lane(std::uint16_t channel);
  waiting_message& store(inbound_lane& lane, std::uint64_t tag, std::size_t size,
                         waiting_message::form state);
  void store_offer(inbound_lane& lane, const offer_frame& frame, bool is_copy);
  bool fetch(inbound_lane& lane, const offer_frame& frame);
  void on_fetched(waiting_message& copy, std::error_code error);
  static void hide_last_gaps(inbound_lane& lane) noexcept;
  void arrive(waiting_message& stored);
  void reveal_gap(inbound_lane& lane);
  void retire(waiting_message& read) noexcept;
  void free(waiting_message& read) noexcept;
  bool accept(waiting_message& offered, receive_operation& receive);
  void on_receive_interrupted(inbound_lane& lane, std::uint64_t rank, receive_operation& receive,
                              std::error_code error);
  void describe(receive_operation& receive, std::uint64_t tag, std::size_t size);
  void deliver(receive_operation& receive);

  connection& home_;
  budget& funds_;
  channel_table<inbound_lane> lanes_;
  memory::intrusive_list<inbound_lane> starved_;
  memory::keyed_queue<waiting_message, by_offer, &waiting_message::offer_id> offers_;
  memory::intrusive_list<waiting_message, memory::in_order<of_peer>> claimed_;
  std::size_t unread_bytes_ = 0;
  waiting_message::form new_offers_ = waiting_message::form::offered;
  std::error_code ending_;

  // A message that spans packets goes into one or the other.
  cursor unfilled_;
  receive_operation* filled_receive_ = nullptr;
  waiting_message* filled_message_ = nullptr;
  part filled_payload_;
  unsigned stalled_ticks_ = 0;
};

}  // namespace weft::detail
