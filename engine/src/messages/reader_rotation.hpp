#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/match.hpp>

#include "message_reader.hpp"

namespace weft::detail {

/// The readers of one engine that have input. They take turns at serving the receives for any peer.
class reader_rotation {
 public:
  void join(message_reader& reader) noexcept {
    if (reader.linked()) return;
    waiting_.push_back(reader);
    ++size_;
  }
  void leave(message_reader& reader) noexcept {
    if (!reader.linked()) return;
    reader.unlink();
    --size_;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const memory::intrusive_list<message_reader>& all() const noexcept {
    return waiting_;
  }
  /// Null if none has input.
  [[nodiscard]] message_reader* first() const noexcept { return waiting_.front(); }

  /// The reader that a receive for any peer, which is starting, is to look at. It may be null.
  message_reader* serve(std::uint16_t channel, match wanted) {
    served_channel_ = channel;
    served_ = wanted;
    if (size_ > 1 && first()->rest().empty()) move_on();
    return first();
  }

  /// Whether a receive that started in this pass would have taken such a message, in its turn.
  [[nodiscard]] bool in_demand(std::uint16_t channel, std::uint64_t tag) const noexcept {
    return served_channel_ == channel && served_.accepts(tag);
  }
  void end_pass() noexcept { served_channel_ = ~0U; }

 private:
  // One that has run dry leaves.
  [[gnu::noinline]] void move_on() {
    while (size_ > 1 && first()->rest().empty()) {
      if (first()->fill() && first()->consume_turn()) waiting_.push_back(*waiting_.pop_front());
    }
  }

  memory::intrusive_list<message_reader> waiting_;
  std::size_t size_ = 0;
  unsigned served_channel_ = ~0U;
  match served_ = any_tag;
};

}  // namespace weft::detail
