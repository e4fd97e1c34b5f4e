#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <functional>
#include <utility>

namespace weft::detail {

/// Bytes that may be promised to senders. What is promised from a peer's budget is promised from
/// its engine's too.
///
/// Each peer and channel *reserves* the little that it needs to work at all, and *borrows* the
/// rest. Only half of a budget is ever lent, so that floods cannot shut out a newcomer.
class budget {
 public:
  explicit budget(std::size_t limit, budget* parent = nullptr) noexcept
      : limit_{limit}, parent_{parent} {}

  [[nodiscard]] std::size_t promised() const noexcept { return promised_; }

  [[nodiscard]] bool has_room(std::size_t bytes) const noexcept {
    for (const budget* level = this; level != nullptr; level = level->parent_) {
      if (bytes > level->limit_ - level->promised_) return false;
    }
    return true;
  }

  /// The same, if need be after the engine's budget has reclaimed all that it can.
  [[nodiscard]] bool make_room(std::size_t bytes) noexcept {
    budget& whole = parent_ != nullptr ? *parent_ : *this;
    while (!whole.has_room(bytes) && whole.reclaim && whole.reclaim()) {
    }
    return has_room(bytes);
  }

  void reserve(std::size_t bytes) noexcept {
    assert(has_room(bytes));
    for (budget* level = this; level != nullptr; level = level->parent_) level->promised_ += bytes;
  }
  void release(std::size_t bytes) noexcept {
    for (budget* level = this; level != nullptr; level = level->parent_) level->promised_ -= bytes;
  }

  /// Lends as much of `bytes` as there is, and returns that.
  [[nodiscard]] std::size_t borrow(std::size_t bytes) noexcept {
    for (budget* level = this; level != nullptr; level = level->parent_) {
      const std::size_t wanted = bytes;
      bytes =
          std::min({bytes, level->limit_ - level->promised_, (level->limit_ / 2) - level->lent_});
      level->shortage_ = std::max(level->shortage_, wanted - bytes);
    }
    reserve(bytes);
    for (budget* level = this; level != nullptr; level = level->parent_) level->lent_ += bytes;
    return bytes;
  }
  void repay(std::size_t bytes) noexcept {
    release(bytes);
    for (budget* level = this; level != nullptr; level = level->parent_) level->lent_ -= bytes;
  }

  /// The most that it has been unable to lend, since that was last consumed.
  [[nodiscard]] std::size_t shortage() const noexcept { return shortage_; }
  std::size_t consume_shortage() noexcept { return std::exchange(shortage_, 0); }

  /// Counts a grant of credit, and returns how many the whole engine has made.
  std::size_t count_grant() noexcept { return ++(parent_ != nullptr ? parent_->grants_ : grants_); }

  /// Tries to free some of it. False if nothing is left to try.
  std::function<bool()> reclaim;

 private:
  std::size_t limit_;
  budget* parent_;
  std::size_t promised_ = 0;
  std::size_t lent_ = 0;
  std::size_t shortage_ = 0;
  std::size_t grants_ = 0;
};

}  // namespace weft::detail
