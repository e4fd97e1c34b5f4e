#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <utility>

namespace weft::memory {

/// From `base` up to but not including `end`.
struct interval {
  std::uintptr_t base = 0;
  std::uintptr_t end = 0;

  friend auto operator<=>(const interval&, const interval&) = default;
};

/// Intervals, which may overlap or be equal, each for a distinct `Owner`.
///
/// An AVL tree in order of base. Each node knows the furthest end beneath it, so that a search can
/// tell which subtrees to pass by. Nodes are pooled, and freed with the tree.
template <class Owner>
class interval_tree {
 public:
  [[nodiscard]] bool empty() const noexcept { return root_ == nullptr; }
  [[nodiscard]] int height() const noexcept { return height_of(root_); }

  void insert(interval range, Owner& owner) {
    node* fresh = spare_ != nullptr ? std::exchange(spare_, spare_->left) : &pool_.emplace_back();
    *fresh = {.range = range, .furthest = range.end, .owner = &owner};
    root_ = insert(root_, fresh);
  }

  /// It must have been inserted.
  void erase(interval range, Owner& owner) noexcept { root_ = erase(root_, {range, &owner}); }

  /// The owner of some interval that starts at `base`, or null.
  [[nodiscard]] Owner* find(std::uintptr_t base) const noexcept {
    const node* at = root_;
    while (at != nullptr && at->range.base != base)
      at = base < at->range.base ? at->left : at->right;
    return at != nullptr ? at->owner : nullptr;
  }

  /// The owner of some interval that holds all of `inner`, or null. One descent.
  [[nodiscard]] Owner* covering(interval inner) const noexcept {
    for (const node* at = root_; at != nullptr;) {
      const bool starts_in_time = at->range.base <= inner.base;
      if (starts_in_time && at->range.end >= inner.end) return at->owner;
      // If this one starts in time, so does everything to its left.
      const bool left = !starts_in_time || (at->left != nullptr && at->left->furthest >= inner.end);
      at = left ? at->left : at->right;
    }
    return nullptr;
  }

 private:
  struct node {
    interval range;
    std::uintptr_t furthest = 0;
    node* left = nullptr;
    node* right = nullptr;
    Owner* owner = nullptr;
    int height = 1;
  };

  struct key {
    interval range;
    const Owner* owner;

    [[nodiscard]] bool before(const node& other) const noexcept {
      return range != other.range ? range < other.range : std::less<>{}(owner, other.owner);
    }
  };

  static int height_of(const node* top) noexcept { return top != nullptr ? top->height : 0; }
  static int lean_of(const node* top) noexcept {
    return height_of(top->right) - height_of(top->left);
  }

  static node* refreshed(node* top) noexcept {
    top->height = 1 + std::max(height_of(top->left), height_of(top->right));
    top->furthest = top->range.end;
    for (const node* child : {top->left, top->right}) {
      if (child != nullptr) top->furthest = std::max(top->furthest, child->furthest);
    }
    return top;
  }

  // Lifts the child on side `up` above `top`.
  static node* rotated(node* top, node* node::* up, node* node::* down) noexcept {
    node* lifted = top->*up;
    top->*up = lifted->*down;
    lifted->*down = refreshed(top);
    return refreshed(lifted);
  }

  static node* balanced(node* top) noexcept {
    const int lean = lean_of(top);
    if (lean >= -1 && lean <= 1) return refreshed(top);
    const auto tall = lean > 0 ? &node::right : &node::left;
    const auto other = lean > 0 ? &node::left : &node::right;
    if (lean_of(top->*tall) * lean < 0) top->*tall = rotated(top->*tall, other, tall);
    return rotated(top, tall, other);
  }

  static node* insert(node* top, node* fresh) noexcept {
    if (top == nullptr) return fresh;
    node*& side = key{fresh->range, fresh->owner}.before(*top) ? top->left : top->right;
    side = insert(side, fresh);
    return balanced(top);
  }

  static node* without_first(node* top, node*& first) noexcept {
    if (top->left == nullptr) return (first = top)->right;
    top->left = without_first(top->left, first);
    return balanced(top);
  }

  node* erase(node* top, key gone) noexcept {
    if (top->owner != gone.owner) {
      node*& side = gone.before(*top) ? top->left : top->right;
      side = erase(side, gone);
      return balanced(top);
    }
    node* heir = top->left;
    if (top->right != nullptr) {
      node* rest = without_first(top->right, heir);
      heir->left = top->left;
      heir->right = rest;
      heir = balanced(heir);
    }
    top->left = std::exchange(spare_, top);
    return heir;
  }

  node* root_ = nullptr;
  node* spare_ = nullptr;  // Linked through `left`.
  std::deque<node> pool_;
};

}  // namespace weft::memory
