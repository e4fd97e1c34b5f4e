// Where receives and messages wait for each other.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <weft/memory/attempt.hpp>

#include "posted_receives.hpp"
#include "waiting_message.hpp"

namespace weft::detail {

/// The messages that wait on one channel, of one peer or of all.
///
/// They are hashed by tag. A mask whose search goes far gets an index too, until none is left.
template <class Scope>
class stored_messages {
 public:
  /// The index of a further mask replaces the oldest.
  static constexpr std::size_t most_masks = 8;

  [[nodiscard]] bool empty() const noexcept { return queue_.empty(); }
  /// Null if there is none.
  [[nodiscard]] waiting_message* oldest() const noexcept { return queue_.oldest_first().front(); }
  [[nodiscard]] waiting_message* youngest() const noexcept { return queue_.oldest_first().back(); }
  [[nodiscard]] waiting_message* oldest_matching(match wanted) noexcept {
    if (empty() || wanted.accepts(oldest()->tag)) return oldest();
    return wanted.exact() ? queue_.find(wanted.tag) : search(wanted);
  }

  /// In the place that its rank gives it.
  void add(waiting_message& waiting) noexcept {
    const auto younger = [&](const waiting_message& other) { return other.rank > waiting.rank; };
    empty() || !younger(*youngest()) ? queue_.push_back(waiting)
                                     : queue_.insert_before_first(waiting, younger);
    if (indexes_.empty()) return;
    const auto index_it = [&] {
      for (index& each : indexes_) each.add(waiting);
    };
    if (memory::attempt(index_it)) indexes_.clear();
  }
  void erase(waiting_message& waiting) noexcept {
    queue_.erase(waiting);
    for (index& each : indexes_) each.sorted.erase({waiting.tag & each.mask, waiting.rank});
    if (empty()) indexes_.clear();
  }

 private:
  struct index {
    void add(waiting_message& waiting) { sorted[{waiting.tag & mask, waiting.rank}] = &waiting; }

    std::uint64_t mask = 0;
    std::map<std::pair<std::uint64_t, std::uint64_t>, waiting_message*> sorted;
  };

  [[gnu::noinline]] waiting_message* search(match wanted) noexcept {
    if (const auto known = std::ranges::find(indexes_, wanted.mask, &index::mask);
        known != indexes_.end()) {
      const auto found = known->sorted.lower_bound({wanted.tag & wanted.mask, 0});
      return found != known->sorted.end() && wanted.accepts(found->second->tag) ? found->second
                                                                                : nullptr;
    }
    std::size_t steps = 0;
    waiting_message* found = queue_.oldest_first().find(
        [&](const waiting_message& each) { return ++steps, wanted.accepts(each.tag); });
    // Indexing costs as much as some dozens of whole searches, so it waits until those have been.
    constexpr std::size_t far = 32;
    if (steps > far) steps_searched_ += steps;
    if (steps_searched_ > far * queue_.size() && steps > far) add_index(wanted.mask);
    return found;
  }

  void add_index(std::uint64_t mask) noexcept {
    steps_searched_ = 0;
    if (indexes_.size() == most_masks) indexes_.erase(indexes_.begin());
    static_cast<void>(memory::attempt([&] {
      index made{mask, {}};
      for (waiting_message& each : queue_.oldest_first()) made.add(each);
      indexes_.push_back(std::move(made));
    }));
  }

  memory::keyed_queue<waiting_message, Scope, &waiting_message::tag> queue_;
  std::vector<index> indexes_;
  std::size_t steps_searched_ = 0;
};

/// No message in it matches any receive in it.
template <class Scope>
struct mailbox {
  posted_receives receives;
  stored_messages<Scope> messages;
};

struct any_peer_mailbox : mailbox<of_engine> {
  bool in_use = false;  ///< A receive has looked into it, or past it.
};

}  // namespace weft::detail
