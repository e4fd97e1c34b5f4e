// The part of `message_sender` that deals with sends which have succeeded already.
#include <algorithm>
#include <new>

#include <fmt/format.h>

#include "message_sender.hpp"

namespace weft::detail {

/// A message that `try_send` has taken, and that waits to be fetched. Its bytes follow it in its
/// block.
class message_sender::copied_message : public memory::list_hook<copied_message> {
 public:
  struct transfer final : outgoing_transfer {
    transfer(message_sender& from, copied_message& of) noexcept
        : outgoing_transfer{from.transfers_.next_id(), list_of(of.bytes), from.engine_.blocks},
          sender{from},
          copy{of} {}
    void on_end(std::error_code error) override { sender.on_copy_ended(copy, error); }
    [[nodiscard]] bool outlasts_closing() const noexcept override { return true; }

    message_sender& sender;
    copied_message& copy;
  };

  copied_message(message_sender& sender, std::size_t size) noexcept
      : number{sender.copies_made_++},
        bytes{reinterpret_cast<std::byte*>(this + 1), size},
        moving{sender, *this} {}

  const std::uint64_t number;  ///< How many came before it.
  const part bytes;
  transfer moving;
};

message_sender::message_sender(runtime& engine, frame_writer& writer, transfer_sender& transfers,
                               std::uint64_t peer_number) noexcept
    : engine_{engine}, writer_{writer}, transfers_{transfers}, peer_number_{peer_number} {}

message_sender::~message_sender() { assert(copies_.empty()); }

[[gnu::noinline]] bool message_sender::offer_copy(outbound_lane& lane, std::uint64_t tag,
                                                  const buffer_list& bytes) {
  const bool fits =
      copied_bytes_ == 0 || copied_bytes_ + bytes.size <= engine_.settings.send_window_bytes;
  if (bytes.size > peer::try_send_bytes || lane.window.backed_up() || !fits) return false;
  const auto make_copy = [&]() -> outgoing_transfer& {
    auto& copy = *new (engine_.blocks.take(sizeof(copied_message) + bytes.size))
                     copied_message{*this, bytes.size};
    gather(copy.bytes.data(), bytes);
    copies_.push_back(copy);
    copied_bytes_ += bytes.size;
    count_sent(1, bytes.size);
    return copy.moving;
  };
  return offer<copy_frame>(lane, tag, bytes.size, make_copy) == outcome::sent;
}

void message_sender::on_copy_ended(copied_message& ended, std::error_code error) {
  const std::size_t size = ended.bytes.size();
  if (error) {
    failure_ = error;
    engine_.env.log([&] {
      return fmt::format("peer {} may lack {} bytes that try_send took: {}", peer_number_, size,
                         error.message());
    });
  }
  copied_bytes_ -= size;
  ++copies_ended_;
  ended.~copied_message();
  engine_.blocks.give_back(&ended, sizeof(copied_message) + size);

  memory::intrusive_list<operation> waiting;
  waiting.append(flushes_behind_copies_);
  while (operation* flush = waiting.pop_front()) {
    await_acknowledgement(static_cast<send_operation&>(*flush));
  }
}

bool message_sender::waits_in_vain(bool watched) noexcept {
  const auto moves = [](const copied_message& each) { return each.moving.accepted(); };
  const bool in_vain = !watched && !copies_.empty() && copies_.find(moves) == nullptr;
  return copies_waiting_.stalled(in_vain, copies_ended_);
}

[[gnu::noinline]] void message_sender::release_flushes(outbound_lane& lane) {
  while (!lane.unfinished.empty() && lane.unfinished.front()->is_flush) {
    await_acknowledgement(*lane.unfinished.pop_front());
  }
}

void message_sender::await_acknowledgement(send_operation& flush) {
  if (failure_) return engine_.complete(flush, failure_);
  if (!copies_.empty() && copies_.front()->number < flush.tag) {
    return flushes_behind_copies_.push_back(flush);
  }
  flush.awaited_packets = packets();
  flushes_.push_back(flush);
  writer_.schedule();
}

void message_sender::on_acknowledged(std::uint64_t packets) {
  for (operation& flush : flushes_) {
    if (static_cast<send_operation&>(flush).awaited_packets > packets) return;
    engine_.complete(flush);
  }
}

void message_sender::fail_flushes(std::uint64_t packets, std::error_code error) {
  on_acknowledged(packets);
  for (operation& flush : flushes_) engine_.complete(flush, error);
}

std::uint64_t message_sender::packets() const noexcept {
  return std::max(eager_packets_, transfers_.packets());
}

}  // namespace weft::detail
