#pragma once

#include <cassert>

namespace weft::memory {

/// The links of one list membership. A node derives from one hook, with its own `Tag`, for each
/// list that it can be in at the same time. A node leaves its list when it is destroyed.
template <class Tag = void>
class list_hook {
 public:
  list_hook() noexcept = default;
  list_hook(const list_hook&) = delete;
  list_hook& operator=(const list_hook&) = delete;
  ~list_hook() { unlink(); }

  [[nodiscard]] bool linked() const noexcept { return next_ != nullptr; }

  void unlink() noexcept {
    if (!linked()) return;
    previous_->next_ = next_;
    next_->previous_ = previous_;
    next_ = nullptr;
  }

 private:
  template <class, class>
  friend class intrusive_list;

  list_hook* next_ = nullptr;
  list_hook* previous_ = nullptr;
};

/// Takes `node` out of the list that it is in through its hook for `Tag`, if any.
template <class Tag>
void unlink(list_hook<Tag>& node) noexcept {
  node.unlink();
}

template <class Tag>
[[nodiscard]] bool linked(const list_hook<Tag>& node) noexcept {
  return node.linked();
}

/// A doubly linked list that neither owns nor allocates.
template <class Node, class Tag = void>
class intrusive_list {
  using hook = list_hook<Tag>;

 public:
  /// Stays valid when the node that it points to is unlinked, so a loop may remove as it goes.
  class iterator {
   public:
    explicit iterator(hook* at) noexcept : at_{at}, next_{at->next_} {}
    Node& operator*() const noexcept { return static_cast<Node&>(*at_); }
    iterator& operator++() noexcept { return *this = iterator{next_}; }
    bool operator==(const iterator& other) const noexcept { return at_ == other.at_; }

   private:
    hook* at_;
    hook* next_;
  };

  intrusive_list() noexcept { ends_.next_ = ends_.previous_ = &ends_; }
  intrusive_list(const intrusive_list&) = delete;
  intrusive_list& operator=(const intrusive_list&) = delete;
  ~intrusive_list() { clear(); }

  [[nodiscard]] bool empty() const noexcept { return ends_.next_ == &ends_; }
  [[nodiscard]] iterator begin() const noexcept { return iterator{ends_.next_}; }
  [[nodiscard]] iterator end() const noexcept { return iterator{&ends_}; }

  /// Null when the list is empty.
  [[nodiscard]] Node* front() const noexcept { return node_at(ends_.next_); }
  [[nodiscard]] Node* back() const noexcept { return node_at(ends_.previous_); }

  Node* pop_front() noexcept {
    Node* first = front();
    if (first != nullptr) unlink<Tag>(*first);
    return first;
  }

  Node* pop_back() noexcept {
    Node* last = back();
    if (last != nullptr) unlink<Tag>(*last);
    return last;
  }

  void push_back(Node& node) noexcept { link(node, ends_); }
  void push_front(Node& node) noexcept { link(node, *ends_.next_); }

  /// Inserts `node` before the first node for which `goes_after` holds, or else at the back.
  template <class Predicate>
  void insert_before_first(Node& node, Predicate goes_after) noexcept {
    Node* place = find(goes_after);
    link(node, place != nullptr ? static_cast<hook&>(*place) : ends_);
  }

  template <class Predicate>
  [[nodiscard]] Node* find(Predicate wanted) const noexcept {
    for (hook* at = ends_.next_; at != &ends_; at = at->next_) {
      if (wanted(static_cast<Node&>(*at))) return static_cast<Node*>(at);
    }
    return nullptr;
  }

  /// Moves every node of `other` to the back of this list.
  void append(intrusive_list& other) noexcept {
    if (other.empty()) return;
    other.ends_.next_->previous_ = ends_.previous_;
    ends_.previous_->next_ = other.ends_.next_;
    other.ends_.previous_->next_ = &ends_;
    ends_.previous_ = other.ends_.previous_;
    other.ends_.next_ = other.ends_.previous_ = &other.ends_;
  }

  /// A stable merge sort.
  template <class Less>
  void sort(Less less) noexcept {
    if (front() == back()) return;
    intrusive_list left;
    intrusive_list right;
    while (Node* first = pop_front()) {
      left.push_back(*first);
      if (Node* last = pop_back()) right.push_front(*last);
    }
    left.sort(less);
    right.sort(less);
    while (!left.empty() && !right.empty()) {
      push_back(*(less(*right.front(), *left.front()) ? right : left).pop_front());
    }
    append(left);
    append(right);
  }

  void clear() noexcept {
    while (pop_front() != nullptr) {
    }
  }

 private:
  Node* node_at(hook* at) const noexcept { return at == &ends_ ? nullptr : static_cast<Node*>(at); }

  static void link(hook& node, hook& before) noexcept {
    assert(!node.linked());
    node.next_ = &before;
    node.previous_ = before.previous_;
    before.previous_->next_ = &node;
    before.previous_ = &node;
  }

  mutable hook ends_;
};

}  // namespace weft::memory
