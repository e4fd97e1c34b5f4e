#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

#include <weft/detail/messaging.hpp>
#include <weft/transport/timer.hpp>

#include "channel_table.hpp"
#include "credit.hpp"
#include "cursor.hpp"
#include "frame_writer.hpp"
#include "transfer_sender.hpp"

namespace weft::detail {

/// The sending end of one channel. Its hook is for waiting for the end of the turn.
struct outbound_lane : memory::list_hook<> {
  explicit outbound_lane(std::uint16_t number) noexcept
      : channel{number}, credit{number == 0 ? base_window_bytes : 0} {}

  std::uint16_t channel;
  std::size_t credit;
  std::size_t needs = 0;           ///< What the receiver is to be asked for.
  std::size_t asked = 0;           ///< What it has been asked for since it last gave any.
  bool backed_up = false;          ///< The receiver has said so.
  std::size_t credit_at_tick = 0;  ///< If it is the same at the next, the channel is idle.
  transport::instant stalled_since = transport::instant::max();

  memory::intrusive_list<operation> unsent;  ///< Sends that wait for credit or room.
  /// Those, the offered sends, and the flushes that wait behind either.
  memory::intrusive_list<send_operation, in_lane> unfinished;
};

class outbound;

/// A message that `try_send` has taken, and that waits to be fetched. Its bytes follow it in its
/// block.
struct copied_message : memory::list_hook<copied_message> {
  struct transfer final : outgoing_transfer {
    transfer(copied_message& of, std::uint64_t transfer_id,
             std::pmr::memory_resource& blocks) noexcept
        : outgoing_transfer{transfer_id, list_of(of.bytes), blocks}, owner{of} {}
    void on_end(std::error_code error) override;
    [[nodiscard]] bool outlasts_closing() const noexcept override { return true; }
    copied_message& owner;
  };

  copied_message(outbound& of, std::uint64_t place, std::size_t size, std::uint64_t transfer_id,
                 std::pmr::memory_resource& blocks) noexcept
      : home{of},
        number{place},
        bytes{reinterpret_cast<std::byte*>(this + 1), size},
        moving{*this, transfer_id, blocks} {}

  outbound& home;
  const std::uint64_t number;  ///< How many came before it.
  const part bytes;
  transfer moving;
};

/// The sends and flushes of one connection.
class outbound {
 public:
  outbound(connection& home, frame_writer& writer) noexcept : home_{home}, writer_{writer} {}

  void start(send_operation& started);
  /// The same for a send that was promised before this side began to close.
  void start_owed(send_operation& started);
  [[nodiscard]] bool withdraw(send_operation& cancelled);
  /// Makes the channel's lane, so that starting a send there cannot throw.
  void prepare(std::uint16_t channel) { lanes_.get(channel, channel); }

  /// Writes the message into packets, if it can go at once.
  [[nodiscard]] bool send_now(std::uint16_t channel, std::uint64_t tag, const buffer_list& bytes);
  /// The same, or if it is only too large for that, offers a copy.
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
  /// Every send that has succeeded arrives when the peer holds this many packets.
  [[nodiscard]] std::uint64_t packets() const noexcept;

 private:
  friend struct copied_message::transfer;
  class offered_message;
  enum class outcome : std::uint8_t { sent, no_credit, no_room, too_large, no_memory };

  void enqueue(outbound_lane& lane, send_operation& started);
  outcome send_eagerly(outbound_lane& lane, std::uint64_t tag, const buffer_list& bytes);
  bool may_go_unasked(outbound_lane& lane, std::size_t size);
  bool write_across_packets(std::uint16_t channel, std::uint64_t tag, const buffer_list& bytes);
  template <class Frame, class Make>
  outcome offer(outbound_lane& lane, std::uint64_t tag, std::size_t size, Make make_transfer);
  bool offer_copy(outbound_lane& lane, std::uint64_t tag, const buffer_list& bytes);
  void on_copy_ended(copied_message& ended, std::error_code error);
  void await_acknowledgement(send_operation& flush);
  outcome lack_credit(outbound_lane& lane, std::size_t cost);
  outcome send_first(outbound_lane& lane);
  void revisit(outbound_lane& lane);
  void end_stall(outbound_lane& lane) noexcept;

  void finish(outbound_lane& lane, send_operation& ended, std::error_code error);
  void fail_refused(outbound_lane& lane);
  void release_flushes(outbound_lane& lane);

  connection& home_;
  frame_writer& writer_;
  channel_table<outbound_lane> lanes_;
  memory::intrusive_list<outbound_lane> to_revisit_;
  memory::intrusive_list<operation> flushes_;  // Await only acknowledgement, in that order.
  std::size_t unsent_ = 0;

  memory::intrusive_list<copied_message, copied_message> copies_;  // Owned. Oldest first.
  memory::intrusive_list<operation> flushes_behind_copies_;
  std::uint64_t copies_made_ = 0;
  std::size_t copied_bytes_ = 0;
  unsigned ticks_in_vain_ = 0;

  std::uint64_t eager_packets_ = 0;
  std::error_code refusal_;
  std::error_code failure_;
};

}  // namespace weft::detail
