#include "receive_window.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail {
namespace {

// Enough to keep a sender busy while credit is on its way back.
constexpr std::size_t largest_flight_bytes = 4 << 20;
// Many senders share this much, since more would only queue, and fall out of the cache.
constexpr std::size_t shared_flight_bytes = 16 << 20;
constexpr std::size_t smallest_share_bytes = 256 << 10;

}  // namespace

receive_window::~receive_window() {
  funds_.repay(borrowed_);
  funds_.release(reserved_);
}

bool receive_window::open(std::size_t credit) noexcept {
  if (is_open()) return true;
  if (!funds_.make_room(base_window_bytes)) return false;
  funds_.reserve(base_window_bytes);
  flight_ = reserved_ = base_window_bytes;
  outstanding_ = credit;
  return true;
}

void receive_window::close() noexcept {
  flight_ = outstanding_ = needs_ = 0;
  fund(unread_);
}

bool receive_window::make_room(std::size_t cost) noexcept {
  const std::size_t wanted = unread_ + cost + std::max(outstanding_, base_window_bytes);
  if (wanted > limit_) return false;
  fund(wanted);
  if (reserved_ + borrowed_ >= wanted) return true;
  fund(unread_ + outstanding_);
  return false;
}

void receive_window::take_back(std::size_t bytes) noexcept {
  outstanding_ -= bytes;
  flight_ = std::min(flight_, base_window_bytes);
  fund(unread_ + outstanding_);
}

std::optional<receive_window::news> receive_window::poll_news() noexcept {
  const std::size_t granted = grant(needs_);
  if (covers(needs_)) needs_ = 0;
  if (granted == 0 && told_backed_up_ == backed_up()) return std::nullopt;
  told_backed_up_ = backed_up();
  return news{granted, told_backed_up_};
}

std::size_t receive_window::grant(std::size_t needs) noexcept {
  const std::size_t aim = std::max(std::min(flight_, limit_ - unread_), outstanding_);
  fund(unread_ + aim);
  const std::size_t backed = reserved_ + borrowed_;
  const std::size_t more = std::min(aim, backed - unread_) - outstanding_;
  const bool worth_it =
      needs > 0 ? outstanding_ + more >= needs : more >= std::min(flight_, backed) / 4;
  if (!worth_it || more == 0) return 0;
  outstanding_ += more;
  // Each busy sender gets about one grant between two of this one's.
  const std::size_t grants = funds_.count_grant();
  const std::size_t senders = grants - std::exchange(last_grant_, grants);
  const std::size_t share =
      std::clamp(shared_flight_bytes / senders, smallest_share_bytes, largest_flight_bytes);
  flight_ = std::min({2 * flight_, share, limit_});
  return more;
}

// Brings what is held from the budget as near to `wanted` as it can.
void receive_window::fund(std::size_t wanted) noexcept {
  const std::size_t to_borrow = wanted - std::min(wanted, reserved_);
  if (to_borrow > borrowed_) {
    borrowed_ += funds_.borrow(to_borrow - borrowed_);
  } else {
    funds_.repay(borrowed_ - to_borrow);
    borrowed_ = to_borrow;
  }
  if (flight_ == 0 && wanted < reserved_) {
    funds_.release(reserved_ - wanted);
    reserved_ = wanted;
  }
}

}  // namespace weft::detail
