#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include <weft/memory/intrusive_list.hpp>

namespace weft::memory {

template <class Tag>
struct in_order;
template <class Tag>
struct in_bucket;

/// The links of one `keyed_queue` membership.
template <class Tag>
struct keyed_hooks : list_hook<in_order<Tag>>, list_hook<in_bucket<Tag>> {};

/// Mixes `key` with a number drawn once per process, so that no peer can choose keys that collide.
[[nodiscard]] std::uint64_t scattered(std::uint64_t key) noexcept;

/// Nodes in order of age, in which the oldest with a given key is found in constant time.
///
/// Nodes are hashed only when a lookup has to go past the front. A queue that is consumed in order,
/// or never searched, costs no more than a list. If there is no memory for more buckets, lookups
/// only take longer.
template <class Node, class Tag, auto Key>
class keyed_queue {
 public:
  using ordered_list = intrusive_list<Node, in_order<Tag>>;

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const ordered_list& oldest_first() const noexcept { return order_; }

  void push_back(Node& node) noexcept {
    order_.push_back(node);
    unhashed_.push_back(node);
    ++size_;
  }

  /// Inserts `node` before the first node for which `goes_after` holds.
  template <class Predicate>
  void insert_before_first(Node& node, Predicate goes_after) noexcept {
    hash_all();
    order_.insert_before_first(node, goes_after);
    bucket_of(node.*Key).insert_before_first(node, goes_after);
    ++size_;
  }

  void erase(Node& node) noexcept {
    unlink<in_order<Tag>>(node);
    unlink<in_bucket<Tag>>(node);
    --size_;
  }

  Node* pop_front() noexcept {
    Node* first = order_.front();
    if (first != nullptr) erase(*first);
    return first;
  }

  /// The oldest node with `key`, or null.
  [[nodiscard]] Node* find(std::uint64_t key) noexcept {
    Node* first = order_.front();
    return first == nullptr || first->*Key == key ? first
                                                  : find(key, [](const Node&) { return true; });
  }
  /// The oldest of those that is also `wanted`.
  template <class Predicate>
  [[nodiscard, gnu::noinline]] Node* find(std::uint64_t key, Predicate wanted) noexcept {
    hash_all();
    return bucket_of(key).find([&](const Node& each) { return each.*Key == key && wanted(each); });
  }

 private:
  using bucket = intrusive_list<Node, in_bucket<Tag>>;

  bucket& bucket_of(std::uint64_t key) noexcept {
    return bucket_count_ == 0 ? unhashed_ : buckets_[scattered(key) & (bucket_count_ - 1)];
  }

  void hash_all() noexcept {
    if (size_ >= bucket_count_) grow();
    if (bucket_count_ == 0) return;
    while (Node* next = unhashed_.pop_front()) bucket_of(next->*Key).push_back(*next);
  }

  void grow() noexcept {
    const std::size_t count = std::bit_ceil((2 * size_) + 1);
    std::unique_ptr<bucket[]> more{new (std::nothrow) bucket[count]};
    if (!more) return;
    buckets_ = std::move(more);
    bucket_count_ = count;
    unhashed_.clear();
    for (Node& each : order_) unhashed_.push_back(each);
  }

  ordered_list order_;
  bucket unhashed_;  // The youngest nodes, or with no buckets, all.
  std::unique_ptr<bucket[]> buckets_;
  std::size_t bucket_count_ = 0;
  std::size_t size_ = 0;
};

}  // namespace weft::memory
