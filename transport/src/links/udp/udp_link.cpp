#include "udp_link.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "batcher.hpp"
#include "links/port_set.hpp"
#include "links/refusal_watch.hpp"

namespace weft::transport::udp {
namespace {

// What a 1500-byte Ethernet frame holds after the IPv4 and UDP headers.
constexpr std::size_t datagram_bytes = 1472;
constexpr link_traits udp_traits{.packet_bytes = datagram_bytes,
                                 .lossless = false,
                                 .intact = false,
                                 .direct = direct_way::none,
                                 .burst_packets = 2 * (batch_bytes / datagram_bytes)};

// While this many packets lie unread, the next wait in the kernel. A session would have to drop
// them.
constexpr std::size_t most_unread_packets = 96;

class udp_port final : public port {
 public:
  udp_port(const address& local, batcher& outgoing, descriptor_set& wakers)
      : socket{local}, outgoing_{outgoing}, wakers_{wakers}, bound_{socket.bound()} {
    wakers_.add(socket.get());
  }
  udp_port(const udp_port&) = delete;
  udp_port& operator=(const udp_port&) = delete;
  ~udp_port() override { wakers_.remove(socket.get()); }

  [[nodiscard]] address bound() const override { return bound_.to_address("udp"); }
  /// The kernel knows where the hello came from, so what it claims is not used.
  std::unique_ptr<path> path_to(const return_address& claimed) override;

  const batch_socket socket;
  socket_address last_sender;

 private:
  friend class udp_path;

  batcher& outgoing_;
  descriptor_set& wakers_;
  socket_address bound_;
};

class udp_path final : public datagram_path {
 public:
  udp_path(std::shared_ptr<udp_port> from, const socket_address& to, const route_probe& route)
      : datagram_path{route.datagram_limit()}, from_{std::move(from)}, way_{from_->socket, to} {}
  udp_path(const udp_path&) = delete;
  udp_path& operator=(const udp_path&) = delete;
  ~udp_path() override { flush(); }

  bool send(memory::fragment& outgoing) noexcept override {
    from_->outgoing_.add(way_, outgoing.bytes());
    return true;
  }
  void flush() noexcept override { from_->outgoing_.flush(); }
  void inject(std::span<const std::byte> packet) noexcept override {
    from_->outgoing_.add(way_, packet);
    flush();
  }

  // For a listener on libfabric's provider, which cannot tell.
  [[nodiscard]] return_address local_name() const override {
    return_address name{};
    std::memcpy(name.data(), from_->bound_.data(), from_->bound_.size());
    return name;
  }

 private:
  std::shared_ptr<udp_port> from_;
  course way_;
};

std::unique_ptr<path> udp_port::path_to(const return_address& /*claimed*/) {
  return std::make_unique<udp_path>(std::static_pointer_cast<udp_port>(shared_from_this()),
                                    last_sender, route_probe{last_sender, bound_});
}

class udp_link final : public link {
 public:
  // NOLINTNEXTLINE(*-member-init): the space is for output
  udp_link(environment& of_engine, descriptor_set& wakers)
      : env_{of_engine}, wakers_{wakers}, pools_{datagram_bytes, env_.settings.pools, *this} {}

  [[nodiscard]] const link_traits& traits() const noexcept override { return udp_traits; }
  [[nodiscard]] memory::fragment_pools& pools() noexcept override { return pools_; }
  [[nodiscard]] bool needs_registration(memory::access /*wanted*/) const noexcept override {
    return false;
  }
  memory::registration register_memory(std::span<const std::byte> /*bytes*/,
                                       memory::access /*wanted*/,
                                       std::error_code& /*error*/) override {
    return {};
  }

  std::shared_ptr<port> listen(const address& local) override {
    return ports_.open(local, outgoing_, wakers_);
  }

  std::unique_ptr<path> dial(const address& remote, path_token token) override {
    const socket_address target = numeric(remote);
    route_probe route{target};
    const address local = route.source().to_address("udp");
    auto dialled = std::make_unique<udp_path>(
        ports_.source_at(local.host, local, outgoing_, wakers_), target, route);
    dialled->refusal.emplace(std::move(route), token, ports_.news, env_.timers);
    return dialled;
  }

  bool poll(link_events& listener) noexcept override {
    return ports_.poll(listener, [&](udp_port& each) { return read(each, listener); });
  }

  bool prepare_to_sleep() override { return ports_.news.empty(); }

 private:
  bool read(udp_port& at, link_events& listener) {
    if (pools_.receive.in_use() - pools_.set_aside >= most_unread_packets) return false;
    std::optional<batch> arrived = at.socket.receive(space_, at.last_sender);
    if (!arrived) return false;
    while (!arrived->bytes.empty()) {
      const auto datagram = arrived->pop_front();
      memory::fragment* copy = datagram.size() <= datagram_bytes ? pools_.receive.take() : nullptr;
      if (copy == nullptr) {
        ++env_.packets_dropped;
        continue;
      }
      std::ranges::copy(datagram, copy->storage.data());
      copy->size = datagram.size();
      listener.on_packet(*copy, &at);
    }
    return true;
  }

  environment& env_;
  descriptor_set& wakers_;
  memory::fragment_pools pools_;
  port_set<udp_port> ports_;
  batcher outgoing_;
  std::array<std::byte, 1 << 16> space_;
};

}  // namespace

std::unique_ptr<link> open_udp_link(environment& env, descriptor_set& wakers) {
  return std::make_unique<udp_link>(env, wakers);
}

}  // namespace weft::transport::udp
