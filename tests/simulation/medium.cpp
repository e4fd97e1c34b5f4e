#include "medium.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <stdexcept>
#include <utility>

#include <weft/error.hpp>
#include <weft/serial/record.hpp>

namespace weft::test {

using namespace transport;
using packet_bytes = std::vector<std::byte>;

link_traits medium::traits() const noexcept {
  if (kind == flavour::datagram) return {.packet_bytes = 1472};
  return {largest_packet_bytes, true, true,
          kind == flavour::stream ? direct_way::bodies : direct_way::remote_writes};
}

// One engine's link. All that happens to it is an action in its queue.
class medium::station final : public link {
 public:
  using action = std::function<void(link_events&)>;

  station(medium& air, environment& of_engine)
      : air_{air},
        traits_{air.traits()},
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

  bool poll(link_events& events) noexcept override {
    polled = air_.now;
    bool any = false;
    for (; next_due() <= air_.now; any = true) queue_.extract(queue_.begin()).mapped()(events);
    return any;
  }

  [[nodiscard]] bool needs_registration(memory::access wanted) const noexcept override {
    return wanted != memory::access::local && air_.kind == flavour::rdma;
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
    if (found == opened_.end() || target.address > found->second.size() ||
        bytes.size() > found->second.size() - target.address) {
      if (air_.has_rogues) return;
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

  bool send(memory::fragment& outgoing) noexcept override {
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
    wire_end* open = nullptr;
    std::optional<std::uint64_t> failing_send{};  // Says how much of the next is to leave.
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
  static void report_closed(const std::shared_ptr<wire>& on, std::size_t side, duration delay);
  static std::error_code reset() { return std::make_error_code(std::errc::connection_reset); }

  std::array<end, 2> ends;
  bool severed = false;
};

class medium::wire_end final : public path {
 public:
  wire_end(std::shared_ptr<wire> of, std::size_t side, station& home, path_token token)
      : wire_{std::move(of)}, side_{side}, home_{home} {
    wire_->ends.at(side_) = {&home, token, this};
  }
  wire_end(const wire_end&) = delete;
  wire_end& operator=(const wire_end&) = delete;

  ~wire_end() override {
    wire_->ends.at(side_).home = nullptr;
    if (!wire_->severed) wire::report_closed(wire_, 1 - side_, latency());
  }

  bool send(memory::fragment& outgoing) noexcept override {
    const bool user = outgoing.kind == memory::fragment_class::user;
    const bool body = user && is_stream();
    packet_bytes bytes{outgoing.bytes().begin(), outgoing.bytes().end()};
    if (body) bytes.insert(bytes.end(), outgoing.end_mark.begin(), outgoing.end_mark.end());
    if (survives(bytes) && (user || !home_.air().filter || home_.air().filter(0, bytes))) {
      carry(std::move(bytes), user && !body ? std::optional{outgoing.target} : std::nullopt);
    }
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

  void hold(bool held) noexcept override {
    held_ = held && is_stream();
    look_soon();
  }
  void receive_body(std::span<std::byte> space, const body_mark& mark) noexcept override {
    body_ = {space, mark};
    look_soon();
  }

  /// Whether a break has to wait behind what has arrived.
  [[nodiscard]] bool has_unread() const noexcept { return !arrived_.empty(); }

 private:
  [[nodiscard]] bool is_stream() const noexcept { return home_.air().kind == flavour::stream; }

  // False if nothing of it leaves, or it is swallowed by the last, which was cut short.
  bool survives(packet_bytes& bytes) {
    const auto failure = std::exchange(wire_->ends.at(side_).failing_send, std::nullopt);
    if (std::exchange(swallows_next_, false)) return false;
    if (!failure) return true;
    ++home_.air().failed_sends;
    wire_->report_broken(side_, 40 * latency(), std::make_error_code(std::errc::no_buffer_space));
    if (*failure % 2 == 0) return false;
    const std::size_t missing = 1 + (*failure / 4 % (*failure % 4 == 1 ? bytes.size() : 16));
    for (std::byte& each : std::span{bytes}.last(missing)) each = ~each;
    swallows_next_ = *failure % 3 == 0;
    return true;
  }

  void look_soon() {
    home_.later({}, [on = wire_, side = side_](link_events& events) {
      if (on->ends.at(side).home != nullptr) on->ends.at(side).open->take_next(events);
    });
  }

  void take_next(link_events& events) {
    if (arrived_.empty() || (held_ && !body_)) return;
    const packet_bytes next = std::move(arrived_.front());
    arrived_.pop_front();
    look_soon();
    if (!body_) return home_.receive(next, nullptr, events);
    const auto [space, mark] = *std::exchange(body_, std::nullopt);
    std::copy_n(next.data(), std::min(next.size(), space.size()), space.data());
    const bool whole = next.size() == space.size() + mark.size() &&
                       std::ranges::equal(std::span{next}.last(mark.size()), mark);
    const path_token token = wire_->ends.at(side_).token;
    whole ? events.on_body(token) : events.on_broken(token, errc::packet_lost);
  }

  [[nodiscard]] duration latency() const noexcept { return home_.air().latency; }

  void carry(packet_bytes bytes, std::optional<memory::remote_address> target) {
    if (wire_->severed) return wire_->report_broken(side_, 2 * latency(), wire::reset());
    station* other = wire_->ends.at(1 - side_).home;
    if (other == nullptr) return;
    other->later(latency(), [on = wire_, side = 1 - side_, other, target,
                             bytes = std::move(bytes)](link_events& events) {
      if (on->severed || on->ends.at(side).home == nullptr) return;
      if (target) return other->write(*target, bytes);
      on->ends.at(side).open->arrived_.push_back(bytes);
      on->ends.at(side).open->take_next(events);
    });
  }

  std::shared_ptr<wire> wire_;
  std::size_t side_;
  station& home_;
  std::deque<packet_bytes> arrived_;
  std::optional<std::pair<std::span<std::byte>, body_mark>> body_;
  bool held_ = false;
  bool swallows_next_ = false;
};

// A close comes behind the last packets, as it does in a socket.
void medium::wire::report_closed(const std::shared_ptr<wire>& on, std::size_t side,
                                 duration delay) {
  station* home = on->ends.at(side).home;
  if (home == nullptr) return;
  home->later(delay, [on, side, home](link_events& events) {
    const end& at = on->ends.at(side);
    if (at.home == nullptr) return;
    if (at.open->has_unread()) return report_closed(on, side, home->air().latency);
    events.on_broken(at.token, reset());
  });
}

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

void medium::fail_send(std::uint64_t choice) {
  std::erase_if(wires_, [](const auto& each) { return each.expired(); });
  if (wires_.empty() || kind != flavour::stream) return;
  wires_[choice / 2 % wires_.size()].lock()->ends.at(choice % 2).failing_send = choice >> 8U;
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
