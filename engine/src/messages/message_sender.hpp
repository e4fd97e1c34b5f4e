#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

#include <weft/detail/messaging.hpp>

#include "channel_table.hpp"
#include "credit/send_window.hpp"
#include "frames/cursor.hpp"
#include "frames/frame_writer.hpp"
#include "loop/runtime.hpp"
#include "transfers/transfer_sender.hpp"

namespace weft::detail {

/// The sending end of one channel. Its hook is for waiting for the end of the turn.
struct outbound_lane : memory::list_hook<> {
  explicit outbound_lane(std::uint16_t number) noexcept
      : channel{number}, window{number == 0 ? base_window_bytes : 0} {}

  const std::uint16_t channel;
  send_window window;
  memory::intrusive_list<operation> unsent;  ///< Sends that wait for credit or room.
  /// Those, the offered sends, and the flushes that wait behind either.
  memory::intrusive_list<send_operation, in_lane> unfinished;
};

/// The sends and flushes of one connection.
class message_sender {
 public:
  /// `peer_number` is for the log.
  message_sender(runtime& engine, frame_writer& writer, transfer_sender& transfers,
                 std::uint64_t peer_number) noexcept;
  message_sender(const message_sender&) = delete;
  message_sender& operator=(const message_sender&) = delete;
  ~message_sender();

  void start(send_operation& started);
  /// The same for a send that was promised before this side began to close.
  void start_owed(send_operation& started);
  [[nodiscard]] bool withdraw(send_operation& cancelled);
  /// Makes the channel's lane, so that starting a send there cannot throw.
  void prepare(std::uint16_t channel) { lanes_.get(channel, channel); }

  /// Writes the message into packets, if it can go at once.
  [[nodiscard]] bool send_now(std::uint16_t channel, std::uint64_t tag, const buffer_list& bytes);
  /// The same for as many as fit the open packet. Returns how many.
  [[nodiscard]] std::size_t send_run_now(std::uint16_t channel, std::span<const outgoing> messages);
  /// As `send_now`, or if it is only too large for that, offers a copy.
  [[nodiscard]] bool try_send(std::uint16_t channel, std::uint64_t tag,
                              const buffer_list& bytes) noexcept;
  [[nodiscard]] std::size_t copied_bytes() const noexcept { return copied_bytes_; }
  /// Counts one tick. True once no copy has been asked for during a whole peer timeout in which the
  /// connection was not `watched`, and so nobody could have given up.
  [[nodiscard]] bool waits_in_vain(bool watched) noexcept;

  [[nodiscard]] verdict on_credit(const credit_frame& frame);
  void on_acknowledged(std::uint64_t packets);
  void on_tick();

  /// Sends what has been waiting, as far as credit and room allow. True if it stopped short of
  /// that, to let the loop go on.
  [[nodiscard]] bool end_turn();

  /// New sends fail with `error`, unless they fail already.
  void refuse_new(std::error_code error) noexcept {
    if (!refusal_) refusal_ = error;
  }
  [[nodiscard]] std::error_code refusal() const noexcept { return refusal_; }
  void refuse_all(std::error_code error) noexcept { refusal_ = error; }
  void fail_unsent(std::error_code error);
  /// The session has ended, with the peer holding `packets`.
  void fail_flushes(std::uint64_t packets, std::error_code error);

  [[nodiscard]] bool idle() const noexcept { return unsent_ == 0; }
  [[nodiscard]] bool awaits_acknowledgement() const noexcept { return !flushes_.empty(); }
  /// Why a send failed for want of the peer, if one has. No later flush or close succeeds.
  [[nodiscard]] std::error_code failure() const noexcept { return failure_; }
  [[nodiscard]] std::uint64_t messages_sent() const noexcept { return messages_; }
  [[nodiscard]] std::uint64_t bytes_sent() const noexcept { return bytes_; }
  [[nodiscard]] transport::duration stalled_for_credit() const noexcept;
  /// Every send that has succeeded arrives when the peer holds this many packets.
  [[nodiscard]] std::uint64_t packets() const noexcept;

 private:
  class offered_message;
  class copied_message;
  enum class outcome : std::uint8_t {
    sent,
    no_credit,
    no_room,
    too_large,
    no_memory,
    awaits_accept
  };

  void enqueue(outbound_lane& lane, send_operation& started);
  outcome send_first(outbound_lane& lane);
  outcome send_batch(outbound_lane& lane, batch_send& batch);
  std::size_t write_run(outbound_lane& lane, std::span<const outgoing> messages);
  outcome issue(outbound_lane& lane, send_operation& send);
  outcome send_eagerly(outbound_lane& lane, std::uint64_t tag, const buffer_list& bytes);
  bool may_go_unasked(outbound_lane& lane, std::size_t size);
  bool write_across_packets(std::uint16_t channel, std::uint64_t tag, const buffer_list& bytes);
  template <class Frame, class Make>
  outcome offer(outbound_lane& lane, std::uint64_t tag, std::size_t size, Make make_transfer);
  outcome lack_credit(outbound_lane& lane, std::size_t cost);
  void revisit(outbound_lane& lane);
  void count_sent(std::size_t messages, std::size_t bytes) noexcept {
    messages_ += messages;
    bytes_ += bytes;
  }

  void dequeue(outbound_lane& lane, send_operation& send, std::error_code error);
  void finish(outbound_lane& lane, send_operation& ended, std::error_code error);
  void fail_refused(outbound_lane& lane);

  // In copies_and_flushes.cpp.
  bool offer_copy(outbound_lane& lane, std::uint64_t tag, const buffer_list& bytes);
  void on_copy_ended(copied_message& ended, std::error_code error);
  void release_flushes(outbound_lane& lane);
  void await_acknowledgement(send_operation& flush);

  runtime& engine_;
  frame_writer& writer_;
  transfer_sender& transfers_;
  const std::uint64_t peer_number_;
  channel_table<outbound_lane> lanes_;
  memory::intrusive_list<outbound_lane> to_revisit_;
  memory::intrusive_list<operation> flushes_;  // Await only acknowledgement, in that order.
  std::size_t unsent_ = 0;

  memory::intrusive_list<copied_message, copied_message> copies_;  // Owned. Oldest first.
  memory::intrusive_list<operation> flushes_behind_copies_;
  std::uint64_t copies_made_ = 0;
  std::uint64_t copies_ended_ = 0;
  std::size_t copied_bytes_ = 0;
  transport::stall_watch copies_waiting_;

  std::uint64_t messages_ = 0;
  std::uint64_t eager_packets_ = 0;
  std::uint64_t bytes_ = 0;
  std::error_code refusal_;
  std::error_code failure_;
};

template <class Frame, class Make>
message_sender::outcome message_sender::offer(outbound_lane& lane, std::uint64_t tag,
                                              std::size_t size, Make make_transfer) {
  if (cost_of(0) > lane.window.credit()) return lack_credit(lane, cost_of(0));
  const auto room = writer_.room(frame_bytes<offer_frame>);
  if (room.empty()) return outcome::no_room;

  outgoing_transfer* offered = nullptr;
  if (memory::attempt([&] { offered = &make_transfer(); })) return outcome::no_memory;
  transfers_.offer(*offered);
  encode_frame(room.data(), Frame{lane.channel, size, tag, offered->id});
  writer_.advance(frame_bytes<offer_frame>);
  lane.window.spend(cost_of(0));
  writer_.end_message();
  return outcome::sent;
}

}  // namespace weft::detail
