#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <system_error>

#include "channel_table.hpp"
#include "frames/cursor.hpp"
#include "frames/frame_reader.hpp"
#include "frames/frame_writer.hpp"
#include "inbound_lane.hpp"
#include "loop/runtime.hpp"
#include "transfers/transfer_receiver.hpp"

namespace weft::detail {

class matcher;

/// What to do with a message that no receive wants.
enum class unmatched : std::uint8_t {
  leave,  ///< In its packet, from where a receive that starts soon can take it with one copy.
  store,
};

struct run_terms {
  std::size_t most;
  bool for_any_peer;
  bool matched;  ///< The first message is known to be this receive's.
};

/// The messages that arrive on one connection: each goes to its receive, or waits for one.
///
/// A message reaches a receive from its packet by `take_run`, or else from storage by `give`.
class message_receiver {
 public:
  /// `source` is the lease that results name.
  message_receiver(runtime& engine, matcher& matching, budget& funds, frame_writer& writer,
                   transfer_receiver& transfers, lease& source) noexcept
      : engine_{engine},
        matcher_{matching},
        funds_{funds},
        writer_{writer},
        transfers_{transfers},
        source_{source} {}
  message_receiver(const message_receiver&) = delete;
  message_receiver& operator=(const message_receiver&) = delete;
  ~message_receiver();

  [[nodiscard]] inbound_lane& lane(std::uint16_t channel) {
    inbound_lane* known = lanes_.find(channel);
    return known != nullptr ? *known : add_lane(channel);
  }
  /// False if the budget has no room for the channel.
  [[nodiscard]] bool open(std::uint16_t channel);
  [[nodiscard]] lease& source() const noexcept { return source_; }

  // A frame's handler may throw `std::bad_alloc`, but only before it has had any effect.

  /// `rest` is the packet from the frame on. What is taken is taken off it.
  [[nodiscard]] verdict on_message(const message_frame& frame, std::span<const std::byte>& rest,
                                   unmatched policy);
  /// Whether the next packet starts with more of the last message.
  [[nodiscard]] bool assembling() const noexcept { return unfilled_.left() > 0; }
  void assemble(std::span<const std::byte>& rest);

  [[nodiscard]] verdict on_offer(const offer_frame& frame);
  [[nodiscard]] verdict on_copy(const offer_frame& frame, unmatched policy);
  void on_withdraw(std::uint64_t id);
  [[nodiscard]] verdict on_want(const want_frame& frame);
  [[nodiscard]] verdict on_spare(const spare_frame& frame);

  /// Takes the whole messages for `from` that `rest` starts with, for as long as each is the next
  /// for `wanted()` and `fill(tag, bytes)` copies it. That may throw only at the first. Returns how
  /// many.
  template <class Wanted, class Fill>
  std::size_t take_run(inbound_lane& from, std::span<const std::byte>& rest, run_terms terms,
                       Wanted wanted, Fill fill);
  /// The same for a receive, which is left for the caller to complete. False if it took none.
  [[nodiscard]] bool take_run(inbound_lane& from, std::span<const std::byte>& rest,
                              receive_operation& receive, bool matched);

  /// Gives `waiting` to `receive`, which is in no mailbox. False if the receive failed instead, and
  /// the message is still where it was.
  bool give(waiting_message& waiting, receive_operation& receive);
  /// Gives `waiting` to the oldest receive that can take it. False if
  /// there is none.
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

  [[nodiscard]] std::size_t unread_bytes() const noexcept { return unread_bytes_; }
  [[nodiscard]] std::uint64_t messages_received() const noexcept { return messages_; }
  [[nodiscard]] std::uint64_t bytes_received() const noexcept { return bytes_; }
  /// Each rises: as receives get stored messages, and as a message is being assembled.
  [[nodiscard]] std::uint64_t messages_given() const noexcept { return given_; }
  [[nodiscard]] std::uint64_t pieces_assembled() const noexcept { return pieces_; }

 private:
  class accepted_message;
  class fetched_copy;

  inbound_lane& add_lane(std::uint16_t channel);
  void top_up(inbound_lane& lane) {
    if (lane.window.has_news()) send_credit(lane);
  }
  void send_credit(inbound_lane& lane);
  std::size_t fill_slots(inbound_lane& from, std::span<const std::byte>& rest, batch_receive& batch,
                         bool matched);
  void begin_assembling(inbound_lane& lane, const message_frame& frame, receive_operation* receive);

  waiting_message& store(inbound_lane& lane, std::uint64_t tag, std::size_t size,
                         waiting_message::form state);
  void arrive(waiting_message& stored);
  void reveal_gap(inbound_lane& lane);
  void retire(waiting_message& read) noexcept;
  void free(waiting_message& read) noexcept;
  void fail_receives(inbound_lane& lane, std::error_code error) noexcept;

  void describe(receive_operation& receive, std::uint64_t tag, std::size_t size) noexcept;
  void describe(incoming& slot, std::uint16_t channel, std::uint64_t tag,
                std::size_t size) noexcept;
  void fail(receive_operation& receive, std::error_code error) noexcept;
  void deliver(receive_operation& receive);

  // In large_messages.cpp.
  void store_offer(inbound_lane& lane, const offer_frame& frame, bool is_copy);
  bool fetch(inbound_lane& lane, const offer_frame& frame);
  void on_fetched(waiting_message& copy, std::error_code error);
  bool accept(waiting_message& offered, receive_operation& receive);
  void accept_ahead(inbound_lane& lane, batch_receive& batch) noexcept;
  void on_interrupted(inbound_lane& lane, std::uint64_t rank, receive_operation& receive,
                      std::error_code error);
  static void hide_last_gaps(inbound_lane& lane) noexcept;

  runtime& engine_;
  matcher& matcher_;
  budget& funds_;
  frame_writer& writer_;
  transfer_receiver& transfers_;
  lease& source_;

  channel_table<inbound_lane> lanes_;
  memory::intrusive_list<inbound_lane> starved_;
  memory::keyed_queue<waiting_message, by_offer, &waiting_message::offer_id> offers_;
  memory::intrusive_list<waiting_message, memory::in_order<of_peer>> claimed_;
  waiting_message::form new_offers_ = waiting_message::form::offered;
  std::error_code ending_;

  std::size_t unread_bytes_ = 0;
  std::uint64_t messages_ = 0;
  std::uint64_t given_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t pieces_ = 0;

  // A message that spans packets goes into one or the other.
  cursor unfilled_;
  receive_operation* filled_receive_ = nullptr;
  waiting_message* filled_message_ = nullptr;
  part filled_payload_;
};

template <class Wanted, class Fill>
std::size_t message_receiver::take_run(inbound_lane& from, std::span<const std::byte>& rest,
                                       run_terms terms, Wanted wanted, Fill fill) {
  if (assembling() || !from.void_offers.empty()) return 0;
  const std::size_t known = terms.matched ? 1 : 0;
  const bool contested = terms.most > known && from.is_contested(terms.for_any_peer);
  // Copies of these stay in registers, although any byte that is written might change the others.
  std::span<const std::byte> left = rest;
  const std::uint16_t channel = from.channel;
  std::size_t credit = from.window.outstanding();
  std::size_t taken = 0;
  for (; taken < terms.most; ++taken) {
    const std::optional<message_frame> next = message_at(left);
    if (!next || next->channel != channel) break;
    const std::size_t length = frame_bytes<message_frame> + next->size;
    if (length > left.size() || cost_of(next->size) > credit || !wanted().accepts(next->tag)) break;
    if (contested && taken >= known && !from.is_next_for(next->tag, wanted(), terms.for_any_peer))
        [[unlikely]]
      break;
    if (length > 4 * memory::line_bytes)
      memory::prefetch_ahead<false>(left.subspan(length), length);
    if (!fill(next->tag, left.subspan(frame_bytes<message_frame>, next->size))) break;
    left = left.subspan(length);
    credit -= cost_of(next->size);
  }
  if (taken == 0) return 0;
  messages_ += taken;
  bytes_ += rest.size() - left.size() - (taken * frame_bytes<message_frame>);
  rest = left;
  from.window.spend(from.window.outstanding() - credit);
  top_up(from);
  return taken;
}

}  // namespace weft::detail
