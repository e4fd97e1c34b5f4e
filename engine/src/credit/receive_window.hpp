#pragma once

#include <cstddef>
#include <optional>

#include "budget.hpp"
#include "credit.hpp"

namespace weft::detail {

/// The receiver's account of one channel's credit. Every byte of it is backed by the budget:
///
///   outstanding + unread <= reserved + borrowed <= limit
///
/// The *flight* is how much credit the sender is meant to have. It starts small, so that a quiet
/// channel ties up little, and doubles as it is used.
class receive_window {
 public:
  receive_window(budget& funds, std::size_t limit) noexcept : funds_{funds}, limit_{limit} {}
  receive_window(const receive_window&) = delete;
  receive_window& operator=(const receive_window&) = delete;
  ~receive_window();

  /// False if the budget has no room for a channel. The sender starts with `credit`.
  [[nodiscard]] bool open(std::size_t credit = 0) noexcept;
  [[nodiscard]] bool is_open() const noexcept { return flight_ > 0; }
  /// Nothing more will arrive. From now on only unread messages are held against the budget.
  void close() noexcept;

  /// The credit that the sender has not used.
  [[nodiscard]] std::size_t outstanding() const noexcept { return outstanding_; }
  [[nodiscard]] bool covers(std::size_t cost) const noexcept { return cost <= outstanding_; }
  /// A message has arrived, and `covers` its cost.
  void spend(std::size_t cost) noexcept { outstanding_ -= cost; }
  /// It is stored, and then it is not.
  void hold(std::size_t cost) noexcept { unread_ += cost; }
  void release(std::size_t cost) noexcept {
    unread_ -= cost;
    if (flight_ == 0 || borrowed_ > 2 * (unread_ + flight_)) fund(unread_ + outstanding_);
  }

  /// Whether it can `hold` this much beyond the sender's credit, and still let small messages flow.
  [[nodiscard]] bool make_room(std::size_t cost) noexcept;

  /// The sender has given back credit, which `covers` `bytes`.
  void take_back(std::size_t bytes) noexcept;

  /// The sender can do nothing until it has `cost`.
  void starve(std::size_t cost) noexcept { needs_ = cost; }
  [[nodiscard]] bool starves() const noexcept { return needs_ > 0; }

  /// Whether the sender should have more, or should hear that messages pile up or no longer do.
  [[nodiscard]] bool has_news() const noexcept {
    return outstanding_ < flight_ / 2 || told_backed_up_ != backed_up();
  }
  struct news {
    std::size_t credit;
    bool backed_up;
  };
  /// What to tell the sender, if it is worth a frame or lets a starving sender go on.
  [[nodiscard]] std::optional<news> poll_news() noexcept;

  [[nodiscard]] std::size_t unread() const noexcept { return unread_; }

 private:
  [[nodiscard]] bool backed_up() const noexcept {
    return unread_ > (told_backed_up_ ? 0 : limit_ / 16);
  }
  [[nodiscard]] std::size_t grant(std::size_t needs) noexcept;
  void fund(std::size_t wanted) noexcept;

  budget& funds_;
  std::size_t limit_;
  std::size_t reserved_ = 0;
  std::size_t borrowed_ = 0;
  std::size_t flight_ = 0;  // Zero unless the channel is open.
  std::size_t outstanding_ = 0;
  std::size_t unread_ = 0;
  std::size_t last_grant_ = 0;
  std::size_t needs_ = 0;
  bool told_backed_up_ = false;
};

}  // namespace weft::detail
