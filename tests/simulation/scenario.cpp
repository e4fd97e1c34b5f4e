#include "scenario.hpp"

#include <algorithm>
#include <vector>

#include "party.hpp"
#include "support/loop.hpp"

namespace weft::test {
namespace {

faults random_faults(stage& on, bool connected) {
  const auto chance = [&on](double most) {
    return on.one_in(2) ? most * static_cast<double>(on.below(100)) / 100 : 0.0;
  };
  faults chosen{.reset = chance(0.05), .seed = on.random()};
  if (connected && !on.one_in(4)) return chosen;  // Mostly as TCP is, with direct writes.
  chosen.loss = chance(0.25);
  chosen.duplication = chance(0.2);
  chosen.reordering = chance(0.3);
  chosen.corruption = chance(0.1);
  chosen.partition = chance(0.01);
  chosen.partition_time = on.below(3000) * 1us;
  if (on.one_in(3)) chosen.delay = on.below(300) * 1us;
  if (on.one_in(4)) chosen.bottleneck_bytes_per_second = (20 + on.below(500)) * mib;
  return chosen;
}

options random_options(stage& on, bool connected) {
  options chosen = on.one_in(2) ? smallest_legal() : options{};
  chosen.peer_budget_bytes = std::max(chosen.peer_budget_bytes, 288 * kib);  // Three channels.
  chosen.receive_budget_bytes = std::max(chosen.receive_budget_bytes, 2 * mib);
  chosen.faults = random_faults(on, connected);
  return chosen;
}

medium::flavour flavour_of(std::uint64_t seed) noexcept {
  if (seed % 2 == 1) return medium::flavour::datagram;
  return seed % 8 == 0 ? medium::flavour::rdma : medium::flavour::stream;
}

class scenario {
 public:
  scenario(std::uint64_t seed, coverage& reached)
      : sim_{flavour_of(seed)}, on_{sim_, reached, std::mt19937_64{seed}} {
    sim_.seed = seed << 8U;
  }

  void run() {
    connect();
    const transport::duration storm = (1 + on_.below(4000)) * 1us;
    plan(storm);
    sim_.run_for(storm + on_.below(3000) * 1us);
    for (node* each : nodes_) each->core().env.injected = {};
    drain();
    check();
  }

 private:
  void connect() {
    const bool connected = sim_.air.kind != medium::flavour::datagram;
    for (auto left = 2 + on_.below(2); left > 0; --left) {
      nodes_.push_back(&sim_.add(random_options(on_, connected)));
    }
    for (std::size_t index = 1; index < nodes_.size(); ++index) {
      node* hub = nodes_.front();
      node* spoke = nodes_[index];
      if (on_.one_in(2)) std::swap(hub, spoke);
      auto [dialled, accepted] = sim_.join(*spoke, *hub);
      party& one = parties_.emplace_back(on_, *spoke, std::move(dialled));
      party& other = parties_.emplace_back(on_, *hub, std::move(accepted));
      one.other = &other;
      other.other = &one;
    }

    const auto find = [this](const peer& source) -> party& {
      return *std::ranges::find(parties_, source, &party::handle);
    };
    for (party& each : parties_) {
      for (std::size_t stream = 0; stream < party::any_peer_stream; ++stream) {
        bound_readers_.emplace_back(on_, each.home, each.handle.channel(stream / 2), stream, find);
      }
    }
    for (node* each : nodes_) {
      any_readers_.emplace_back(on_, *each, each->any_peer(2), party::any_peer_stream, find);
    }
  }

  void plan(transport::duration storm) {
    const auto sometime = [&] { return storm * static_cast<int>(on_.below(1000)) / 1000; };
    for (auto* readers : {&bound_readers_, &any_readers_}) {
      for (reader& each : *readers) sim_.after(sometime() / 2, [&each] { each.next(); });
    }
    for (party& each : parties_) {
      for (auto bursts = on_.below(7); bursts > 0; --bursts) {
        sim_.after(sometime(), [&each, count = 1 + on_.below(6)] {
          for (auto left = count; left > 0; --left) each.send_one();
        });
      }
      for (auto loans = on_.below(3); loans > 0; --loans)
        sim_.after(sometime(), [&each] { each.borrow(); });
      if (on_.one_in(6)) sim_.after(sometime(), [&each] { each.close(); });
    }
    for (auto cuts = on_.below(6); cuts > 0; --cuts) {
      sim_.after(sometime(),
                 [this, cuts, choice = on_.random()] { sim_.air.cut(choice, cuts > 1); });
    }
    for (auto failures = on_.below(4); failures > 0; --failures) {
      sim_.after(sometime(), [this, choice = on_.random()] { sim_.air.fail_send(choice); });
    }
    if (on_.one_in(12)) sim_.after(sometime(), [this] { nodes_.back()->frozen = true; });
  }

  // A dead node's peers must notice within the peer timeout. Receives stop timing out meanwhile,
  // only because so much virtual time would take real time.
  void drain() {
    node& last = *nodes_.back();
    on_.patient = true;
    if (last.frozen) {
      sim_.run_for(last.core().settings.peer_timeout * 2);
      last.core().shut_down();
      while (last.core().has_ready()) last.core().run_next();
      ++on_.reached.lost_peers;
    }
    sim_.until([&] { return on_.open_operations == 0; });
    for (party& each : parties_) each.close();
    sim_.until([&] {
      return on_.open_operations == 0 && std::ranges::all_of(bound_readers_, &reader::over) &&
             std::ranges::all_of(nodes_, [](const node* each) {
               return each->frozen || each->core().counters().unread_bytes == 0;
             });
    });
    sim_.run_for(1ms);
  }

  void check() {
    for (const party& each : parties_) {
      each.check(each.home.frozen || each.other->home.frozen);
    }
    on_.reached.failed_sends += sim_.air.failed_sends;
    for (const node* each : nodes_) {
      const engine_counters counted = each->core().counters();
      require(counted.peers == 0, "a peer outlived its close");
      require(counted.fragments_in_use == 0, "a pool is not full again");
      require(each->frozen || counted.budget_bytes_promised == 0, "the budget is not whole again");
      on_.reached.retransmits += counted.retransmits;
      on_.reached.duplicates += counted.duplicates;
      on_.reached.resumes += counted.resumes;
      on_.reached.damaged_packets += counted.packets_dropped;
      on_.reached.credit_stalls += counted.stalled_for_credit.count() > 0 ? 1U : 0U;
    }
  }

  world sim_;
  stage on_;
  std::vector<node*> nodes_;
  std::deque<party> parties_;
  std::deque<reader> bound_readers_;
  std::deque<reader> any_readers_;
};

}  // namespace

void run_scenario(std::uint64_t seed, coverage& reached) { scenario{seed, reached}.run(); }

}  // namespace weft::test
