#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "path_news.hpp"
#include "poll_depth.hpp"

namespace weft::transport {

/// The ports of a link that has no connections. Each is open while a listener or a path holds it.
template <class Port>
class port_set {
 public:
  template <class... Args>
  [[nodiscard]] std::shared_ptr<Port> open(Args&&... args) {
    auto opened = std::make_shared<Port>(std::forward<Args>(args)...);
    std::erase_if(ports_, [](const auto& each) { return each.expired(); });
    ports_.push_back(opened);
    return opened;
  }

  /// The one that dialling from `host` leaves by. It is opened with `args` if there is none.
  template <class... Args>
  [[nodiscard]] std::shared_ptr<Port> source_at(const std::string& host, Args&&... args) {
    std::weak_ptr<Port>& known = sources_[host];
    auto source = known.lock();
    if (!source) known = source = open(std::forward<Args>(args)...);
    return source;
  }

  /// As `link::poll`. `read` takes a port, and returns whether it found anything.
  template <class Read>
  bool poll(link_events& listener, Read read) noexcept {
    constexpr std::size_t longest_run = 16;
    const bool any = depth_.read_up_to(longest_run, [&] { return read_each(read); });
    return news.tell(listener) || any;
  }

  template <class Predicate>
  [[nodiscard]] bool all_quiet(Predicate is_quiet) const {
    return news.empty() && std::ranges::all_of(ports_, [&](const std::weak_ptr<Port>& each) {
             const auto held = each.lock();
             return !held || is_quiet(*held);
           });
  }

  path_news news;

 private:
  // A packet may end the last use of any port, so the one being read is held open. Each is first in
  // its turn, so that a flood at one shuts out no other.
  template <class Read>
  bool read_each(Read read) {
    bool any = false;
    ++first_;
    for (std::size_t step = 0; step < ports_.size(); ++step) {
      if (const auto held = ports_[(first_ + step) % ports_.size()].lock()) any |= read(*held);
    }
    return any;
  }

  std::vector<std::weak_ptr<Port>> ports_;
  std::map<std::string, std::weak_ptr<Port>> sources_;
  std::size_t first_ = 0;
  poll_depth depth_;
};

}  // namespace weft::transport
