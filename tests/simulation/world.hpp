#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include <weft/weft.hpp>

#include "core.hpp"
#include "medium.hpp"
#include "support/pending.hpp"

namespace weft::test {

/// An engine with no loop of its own: the real core, run by its `world`.
class node final : detail::driver {
 public:
  node(medium& air, const options& chosen, std::uint64_t seed);
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  ~node();

  [[nodiscard]] listener listen(std::uint16_t port = 0);
  pending connect(const std::string& address);
  [[nodiscard]] receiver any_peer(std::uint16_t channel = 0) const {
    return receiver{{lease_, channel}};
  }
  [[nodiscard]] region allocate(std::size_t size) {
    return region{{{lease_}, core_->env.regions.allocate(size, {})}};
  }
  [[nodiscard]] detail::core& core() const noexcept { return *core_; }

  /// True if it has more to do at once.
  bool pass();

  bool frozen = false;  ///< As a stopped process, or one whose host has vanished.

 private:
  void wake() noexcept override { read_clock(); }
  void wake_from_any_thread() noexcept override {}
  void read_clock() override { core_->env.timers.set_now(air_.now); }
  void look_up(const std::string& /*host*/, hosts_found found) override { found({}, {}); }

  medium& air_;
  std::shared_ptr<detail::core> core_;
  detail::lease_ptr lease_;
};

/// Nodes on one medium, and the virtual time that they share.
class world {
 public:
  explicit world(medium::flavour kind) : air{kind} {}
  world(const world&) = delete;
  world& operator=(const world&) = delete;
  ~world() { air.filter = nullptr; }  // It may refer to what has gone, and nodes say goodbye.

  node& add(const options& chosen = {}) {
    return nodes_.emplace_back(air, chosen, nodes_.size() + seed);
  }
  /// Connects `from` to a new listener of `to`, and returns each one's handle for the other.
  std::pair<peer, peer> join(node& from, node& to);

  void after(transport::duration delay, std::function<void()> action) {
    actions_.emplace(air.now + delay, std::move(action));
  }

  /// Throws if the condition does not hold within ten virtual minutes.
  void until(const std::function<bool()>& holds);
  void run_for(transport::duration time);
  std::error_code ended(const pending& operation);
  /// Throws unless it succeeds.
  pending finish(const pending& operation);

  medium air;
  std::uint64_t seed = 0;

 private:
  void step();

  transport::instant next_;  // When the next step is.
  std::deque<node> nodes_;
  std::multimap<transport::instant, std::function<void()>> actions_;
};

}  // namespace weft::test
