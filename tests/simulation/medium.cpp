#include "medium.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <weft/error.hpp>
#include <weft/serial/record.hpp>

namespace weft::test {

using namespace transport;
using packet_bytes = std::vector<std::byte>;

// One engine's link. All that happens to it is an action in its queue.
class medium::station final : public link {
 public:
  using action = std::function<void(link_events&)>;

  station(medium& air, environment& of_engine)
      : air_{air},
        traits_{air.kind == flavour::connected ? link_traits{largest_packet_bytes, true, true, true}
                                               : link_traits{1472, false, false, false}},
        pools_{traits_.packet_bytes, of_engine.settings.pools, *this} {
    air_.stations_.push_back(this);
  }
  station(const station&) = delete;
  station& operator=(const station&) = delete;
  ~station() override { std::erase(air_.stations_, this); }

  [[nodiscard]] const link_traits& traits() const noexcept override { return traits_; }
  memory::fragment_pools& pools() noexcept override { return pools_; }
  std::shared_ptr<port> listen(const address& local) override;
  std::unique_ptr<path> dial(const address& remote, path_token token) override;
  bool prepare_to_sleep() override { return true; }

  bool poll(link_events& events) override {
    polled = air_.now;
    bool any = false;
    for (; next_due() <= air_.now; any = true) queue_.extract(queue_.begin()).mapped()(events);
    return any;
  }

  [[nodiscard]] bool needs_registration(memory::access wanted) const noexcept override {
    return wanted != memory::access::local;
  }
  memory::registration register_memory(std::span<const std::byte> bytes, memory::access /*wanted*/,
                                       std::error_code& /*error*/) override {
    struct entry {
      station* home;
      std::uint64_t key;
    };
    opened_[++last_key_] = {const_cast<std::byte*>(bytes.data()), bytes.size()};
    return {.handle = {new entry{this, last_key_},
                       [](void* made) {
                         const std::unique_ptr<entry> closed{static_cast<entry*>(made)};
                         closed->home->opened_.erase(closed->key);
                       }},
            .descriptor = nullptr,
            .remote = {last_key_, 0}};
  }

  void write(memory::remote_address target, const packet_bytes& bytes) {
    const auto found = opened_.find(target.key);
    if (found == opened_.end() || target.address + bytes.size() > found->second.size()) {
      throw std::logic_error{"a direct write landed outside registered memory"};
    }
    std::ranges::copy(bytes, &found->second[target.address]);
  }

  void receive(const packet_bytes& packet, port* at, link_events& events) {
    memory::fragment& arrived = *pools_.receive.take();
    arrived.size = std::min(packet.size(), arrived.capacity());
    std::copy_n(packet.data(), arrived.size, arrived.storage.data());
    events.on_packet(arrived, at);
  }

  void later(duration delay, action what) { queue_.emplace(air_.now + delay, std::move(what)); }
  [[nodiscard]] instant next_due() const noexcept {
    return queue_.empty() ? instant::max() : queue_.begin()->first;
  }
  [[nodiscard]] medium& air() const noexcept { return air_; }

  instant polled;

 private:
  medium& air_;
  link_traits traits_;
  memory::fragment_pools pools_;
  std::multimap<instant, action> queue_;
  std::map<std::uint64_t, std::span<std::byte>> opened_;
  std::uint64_t last_key_ = 0;
};

class medium::endpoint final : public port {
 public:
  endpoint(station& at, address local) : home{at}, bound_{std::move(local)} {
    if (bound_.port == 0) bound_.port = home.air().next_port_++;
    home.air().ports_[bound_.port] = this;
  }
  endpoint(const endpoint&) = delete;
  endpoint& operator=(const endpoint&) = delete;
  ~endpoint() override { home.air().ports_.erase(bound_.port); }

  [[nodiscard]] address bound() const override { return bound_; }
  std::unique_ptr<path> path_to(const return_address& name) override;

  station& home;

 private:
  address bound_;
};

class medium::datagram_path final : public path {
 public:
  datagram_path(medium& air, std::shared_ptr<port> from, std::uint16_t to) noexcept
      : air_{air}, from_{std::move(from)}, to_{to} {}

  bool send(memory::fragment& outgoing) override {
    inject(outgoing.bytes());
    return true;
  }
  void inject(std::span<const std::byte> packet) noexcept override {
    packet_bytes copy{packet.begin(), packet.end()};
    if (!air_.filter || air_.filter(to_, copy)) air_.deliver(to_, std::move(copy));
  }
  [[nodiscard]] return_address local_name() const override {
    return_address name{};
    serial::store(name.data(), from_->bound().port);
    return name;
  }

 private:
  medium& air_;
  std::shared_ptr<port> from_;
  std::uint16_t to_;
};

std::unique_ptr<path> medium::endpoint::path_to(const return_address& name) {
  return std::make_unique<datagram_path>(home.air(), shared_from_this(),
                                         serial::load<std::uint16_t>(name.data()));
}

struct medium::wire {
  struct end {
    station* home = nullptr;  // Null unless a path is open there.
    path_token token{};
  };

  void report_broken(std::size_t side, duration delay, std::error_code why) const {
    const end at = ends.at(side);
    if (at.home == nullptr) return;
    at.home->later(delay, [at, why](link_events& events) { events.on_broken(at.token, why); });
  }

  // The other end hears of it later, or else only when it sends.
  void cut(std::size_t side, std::optional<duration> tell_other) {
    if (std::exchange(severed, true)) return;
    report_broken(side, {}, reset());
    if (tell_other) report_broken(1 - side, *tell_other, reset());
  }
  static std::error_code reset() { return std::make_error_code(std::errc::connection_reset); }

  std::array<end, 2> ends;
  bool severed = false;
};

class medium::wire_end final : public path {
 public:
  wire_end(std::shared_ptr<wire> of, std::size_t side, station& home, path_token token)
      : wire_{std::move(of)}, side_{side}, home_{home} {
    wire_->ends.at(side_) = {&home, token};
  }
  wire_end(const wire_end&) = delete;
  wire_end& operator=(const wire_end&) = delete;

  ~wire_end() override {
    wire_->ends.at(side_).home = nullptr;
    if (!wire_->severed) wire_->report_broken(1 - side_, latency(), wire::reset());
  }

  bool send(memory::fragment& outgoing) override {
    const bool direct = outgoing.kind == memory::fragment_class::user;
    carry({outgoing.bytes().begin(), outgoing.bytes().end()},
          direct ? std::optional{outgoing.target} : std::nullopt);
    outgoing.posted = true;
    // Long enough that an acknowledgement sometimes comes first.
    const duration busy = outgoing.size % 3 == 0 ? 3 * latency() : duration{};
    home_.later(busy, [on = wire_, side = side_, &outgoing](link_events& /*events*/) {
      if (on->ends.at(side).home == nullptr) return;
      outgoing.posted = false;
      outgoing.peer->on_sent(outgoing);
    });
    return true;
  }
  void inject(std::span<const std::byte> packet) noexcept override {
    carry({packet.begin(), packet.end()}, std::nullopt);
  }
  void sever() noexcept override { wire_->cut(side_, 20 * latency()); }

 private:
  [[nodiscard]] duration latency() const noexcept { return home_.air().latency; }

  void carry(packet_bytes bytes, std::optional<memory::remote_address> target) {
    if (wire_->severed) return wire_->report_broken(side_, 2 * latency(), wire::reset());
    station* other = wire_->ends.at(1 - side_).home;
    if (other == nullptr) return;
    other->later(latency(), [on = wire_, side = 1 - side_, other, target,
                             bytes = std::move(bytes)](link_events& events) {
      if (on->severed || on->ends.at(side).home == nullptr) return;
      target ? other->write(*target, bytes) : other->receive(bytes, nullptr, events);
    });
  }

  std::shared_ptr<wire> wire_;
  std::size_t side_;
  station& home_;
};

std::shared_ptr<port> medium::station::listen(const address& local) {
  return std::make_shared<endpoint>(*this, local);
}

std::unique_ptr<path> medium::station::dial(const address& remote, path_token token) {
  const action connected = [token](link_events& events) { events.on_connected(token); };
  if (air_.kind == flavour::datagram) {
    later({}, connected);
    return std::make_unique<datagram_path>(air_, listen({remote.scheme, remote.host, 0}),
                                           remote.port);
  }

  const auto made = std::make_shared<wire>();
  air_.wires_.push_back(made);
  auto dialled = std::make_unique<wire_end>(made, 0, *this, token);
  const auto request = [&air = air_, made, connected, token,
                        number = remote.port](link_events& events) {
    station* caller = made->ends[0].home;
    const auto found = air.ports_.find(number);
    if (caller == nullptr || made->severed) return;
    if (found == air.ports_.end() || !events.wants_path(other_end(token))) {
      return made->report_broken(0, air.latency, errc::connection_refused);
    }
    caller->later(air.latency, connected);
    events.on_accepted(*found->second, other_end(token),
                       std::make_unique<wire_end>(made, 1, found->second->home, other_end(token)));
  };
  const auto found = air_.ports_.find(remote.port);
  (found != air_.ports_.end() ? found->second->home : *this).later(air_.latency, request);
  return dialled;
}

std::unique_ptr<link> medium::open_link(environment& of_engine) {
  return std::make_unique<station>(*this, of_engine);
}

instant medium::next_arrival() const noexcept {
  instant first = instant::max();
  for (const station* each : stations_) {
    if (each->polled == now) first = std::min(first, each->next_due());
  }
  return first;
}

void medium::cut(std::uint64_t choice, bool tell_both) {
  std::erase_if(wires_, [](const auto& each) { return each.expired(); });
  if (wires_.empty()) return;
  wires_[choice / 2 % wires_.size()].lock()->cut(
      choice % 2, tell_both ? std::optional{20 * latency} : std::nullopt);
}

void medium::deliver(std::uint16_t port, packet_bytes packet) {
  const auto found = ports_.find(port);
  if (found == ports_.end()) return;
  found->second->home.later(latency, [this, port, packet = std::move(packet)](link_events& events) {
    const auto open = ports_.find(port);
    if (open != ports_.end()) open->second->home.receive(packet, open->second, events);
  });
}

}  // namespace weft::test
