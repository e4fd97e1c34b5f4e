#include "inbound_lane.hpp"

namespace weft::detail {

[[gnu::noinline]] void inbound_lane::put_back(waiting_message& waiting) {
  const auto younger = [&](const waiting_message& other) { return other.rank > waiting.rank; };
  own.messages.insert_before_first(waiting, younger);
  shared.messages.insert_before_first(waiting, younger);
}

// True if the sender has, or soon will have, what it `needs`.
[[gnu::noinline]] bool inbound_lane::send_credit(std::size_t needs) {
  const std::size_t granted = window.grant(needs);
  if (granted > 0 || told_backed_up_ != backed_up()) {
    using state = credit_frame::state;
    told_backed_up_ = backed_up();
    writer_.control(credit_frame{channel, static_cast<std::uint32_t>(granted),
                                 told_backed_up_ ? state::backed_up : state::keeping_up});
  }
  if (window.covers(needs_)) needs_ = full_ticks = 0;
  return needs_ == 0;
}

}  // namespace weft::detail
