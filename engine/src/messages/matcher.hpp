#pragma once

#include <cstdint>

#include "reader_rotation.hpp"

namespace weft::detail {

/// Null if it is not one.
[[nodiscard]] inline batch_receive* as_batch(receive_operation& receive) noexcept {
  return receive.is_batch ? static_cast<batch_receive*>(&receive) : nullptr;
}

/// How a receive finds its message, among those of one peer or of all. How a message finds its
/// receive is in `message_receiver`.
///
/// `bound` is the reader of the peer that a receive names, and null if it is for any.
class matcher {
 public:
  explicit matcher(runtime& engine) noexcept : engine_{engine} {}

  [[nodiscard]] any_peer_mailbox& any_peer(std::uint16_t channel) { return any_peer_.get(channel); }
  /// Orders receives, and messages, by age.
  [[nodiscard]] std::uint64_t next_rank() noexcept { return ++rank_; }

  /// These may throw `std::bad_alloc`, before they have had any effect.
  void start(receive_operation& receive, message_reader* bound);
  /// Ends the receive if its message is wholly at hand, or lies behind fewer than `most_frames`,
  /// and leaves it out of the ready queue. False, with no effect on it, if not.
  [[nodiscard]] bool attempt(receive_operation& receive, message_reader* bound, int most_frames);
  /// The same with no operation, for only the message that a reader is at.
  [[nodiscard]] bool copy_in_place(message_reader* bound, std::uint16_t channel, match wanted,
                                   const buffer_list& space, found_message& got);
  /// Whether a message is stored or arriving that may match.
  [[nodiscard]] bool seems_at_hand(message_reader* bound, std::uint16_t channel, match wanted);
  /// False if a transfer holds its buffer.
  [[nodiscard]] bool withdraw(receive_operation& receive) noexcept;
  void complete(receive_operation& receive, std::error_code error) noexcept {
    engine_.complete(receive, error);
    if (batch_receive* batch = as_batch(receive)) release_followers(*batch);
  }
  void complete(receive_operation& receive) noexcept { complete(receive, engine_.success); }

  /// Gives a receive that is in no mailbox a stored message, or else its place among those that
  /// wait.
  void seek(receive_operation& receive) noexcept;
  /// Completes a receive that has its message, or has a batch go on.
  void on_delivered(receive_operation& receive) noexcept {
    receive.is_batch ? go_on(static_cast<batch_receive&>(receive)) : engine_.complete(receive);
  }
  /// Makes it a receive for its next slot.
  static void aim(batch_receive& batch) noexcept;
  /// Where `receive` looks. Null if there is none.
  [[nodiscard]] static waiting_message* oldest_stored(const receive_operation& receive,
                                                      match wanted) noexcept {
    return receive.lane != nullptr ? receive.lane->own.messages.oldest_matching(wanted)
                                   : receive.any_peer->messages.oldest_matching(wanted);
  }

  /// Returns claimed messages to their places, or to the receives that have been waiting for them.
  static void put_back(memory::intrusive_list<mail, mail>& claimed) noexcept;
  /// Throws a claimed message away.
  static void discard(waiting_message& claimed) noexcept;

  reader_rotation readers;

 private:
  void bind(receive_operation& receive, message_reader* bound);
  message_reader* reader_for(message_reader* bound, std::uint16_t channel, match wanted);
  static bool take_in_place(receive_operation& receive, message_reader* from);
  static void read_claim(receive_operation& receive);
  void match_or_wait(receive_operation& receive) noexcept;
  static posted_receives& scope_of(const receive_operation& receive) noexcept {
    return receive.lane != nullptr ? receive.lane->own.receives : receive.any_peer->receives;
  }
  /// The batch that it has to follow, or null.
  static batch_receive* leader_of(const receive_operation& receive) noexcept {
    posted_receives& among = scope_of(receive);
    return among.leaders.empty() ? nullptr : find_leader(among, receive.wanted());
  }

  // In batch_matching.cpp.
  static batch_receive* find_leader(posted_receives& among, match wanted) noexcept;
  void start_batch(batch_receive& batch, message_reader* bound);
  void go_on(batch_receive& batch) noexcept;
  void pause(batch_receive& batch) noexcept;
  void resume_batches() noexcept;
  void release_followers(batch_receive& ended) noexcept;

  runtime& engine_;
  channel_table<any_peer_mailbox> any_peer_;
  std::uint64_t rank_ = 0;
  memory::intrusive_list<operation> paused_;  // Batches that let the loop go on.
  transport::timer pause_ = transport::timer::calling<&matcher::resume_batches>(this);
};

}  // namespace weft::detail
