#include "connectionless_link.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include <weft/error.hpp>

#include "../route_probe.hpp"
#include "domain.hpp"
#include "provider.hpp"

namespace weft::transport::fabric {
namespace {

// The provider takes one datagram from the socket per poll, so more would only lie idle.
constexpr std::size_t receives_per_port = 2;
constexpr std::size_t most_reads_per_poll = 16;

// A refusal comes within a round trip, or never.
constexpr duration first_look_for_refusal = std::chrono::microseconds{250};
constexpr unsigned looks_for_refusal = 12;

class shared_endpoint final : public port, public memory::list_hook<> {
 public:
  shared_endpoint(domain& home, const address& local) : home_{home} {
    const owned_info info = bound_to(home.provider(), numeric(local));
    fi_av_attr attributes{};
    attributes.type = FI_AV_TABLE;
    attributes.count = 64;
    names_ = open_object<fid_av>("fi_av_open", [&](fid_av** out) {
      return fi_av_open(home.handle(), &attributes, out, nullptr);
    });
    endpoint_ = open_object<fid_ep>(local.to_string(), [&](fid_ep** out) {
      return fi_endpoint(home.handle(), info.get(), out, nullptr);
    });
    must(fi_ep_bind(get(), &names_->fid, 0), "fi_ep_bind");
    must(fi_ep_bind(get(), home.completions(), FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    must(fi_enable(get()), "fi_enable");
    name_ = name_of(endpoint_->fid);
    bound_ = name_.to_address(local.scheme);
  }
  shared_endpoint(const shared_endpoint&) = delete;
  shared_endpoint& operator=(const shared_endpoint&) = delete;

  ~shared_endpoint() override {
    endpoint_.reset();
    home_.abandon(posted_receives_);
  }

  [[nodiscard]] fid_ep* get() const noexcept { return endpoint_.get(); }
  [[nodiscard]] fid_av* names() const noexcept { return names_.get(); }
  [[nodiscard]] const socket_address& name() const noexcept { return name_; }
  [[nodiscard]] address bound() const override { return bound_; }
  std::unique_ptr<path> path_to(const return_address& name) override;

  void replenish() {
    while (receives_ < receives_per_port && home_.post_receive(*get(), posted_receives_, this)) {
      ++receives_;
    }
  }
  void on_received() noexcept { --receives_; }

 private:
  domain& home_;
  owned<fid_av> names_;
  owned<fid_ep> endpoint_;
  socket_address name_;
  address bound_;
  ticket_list posted_receives_;
  std::size_t receives_ = 0;
};

class named_path : public path {
 public:
  named_path(std::shared_ptr<shared_endpoint> from, const socket_address& remote,
             const route_probe& route)
      : from_{std::move(from)}, packet_limit_{route.datagram_limit()} {
    if (fi_av_insert(from_->names(), remote.data(), 1, &remote_, 0, nullptr) != 1) {
      throw std::system_error{errc::bad_address, "nothing can be sent to that host and port"};
    }
  }
  named_path(const named_path&) = delete;
  named_path& operator=(const named_path&) = delete;
  ~named_path() override { fi_av_remove(from_->names(), &remote_, 1, 0); }

  // A packet that the kernel rejects counts as lost.
  bool send(memory::fragment& outgoing) override { return put(outgoing.bytes()) != -FI_EAGAIN; }
  void inject(std::span<const std::byte> packet) noexcept override { put(packet); }

  [[nodiscard]] std::size_t packet_limit() const noexcept override { return packet_limit_; }
  [[nodiscard]] return_address local_name() const override {
    return_address name{};
    std::memcpy(name.data(), from_->name().data(), from_->name().size());
    return name;
  }

 private:
  ssize_t put(std::span<const std::byte> packet) noexcept {
    return fi_inject(from_->get(), packet.data(), packet.size(), remote_);
  }

  std::shared_ptr<shared_endpoint> from_;
  fi_addr_t remote_ = FI_ADDR_NOTAVAIL;
  std::size_t packet_limit_;
};

std::unique_ptr<path> shared_endpoint::path_to(const return_address& name) try {
  socket_address remote;
  std::memcpy(remote.data(), name.data(), name_.size());
  if (remote.data()->sa_family != name_.data()->sa_family) return nullptr;
  return std::make_unique<named_path>(std::static_pointer_cast<shared_endpoint>(shared_from_this()),
                                      remote, route_probe{remote});
} catch (const std::system_error&) {
  return nullptr;
}

// Something that `poll` is to report about a path.
struct path_news {
  path_token token;
  std::error_code error;  // With none, it has connected.
};

// Watches for a while whether the remote host says that nothing listens.
class dialled_path final : public named_path {
 public:
  dialled_path(std::shared_ptr<shared_endpoint> from, const socket_address& remote,
               route_probe route, path_token token, std::vector<path_news>& news,
               timer_queue& timers)
      : named_path{std::move(from), remote, route},
        route_{std::move(route)},
        token_{token},
        news_{news},
        timers_{timers} {
    news_.push_back({token_, {}});
    route_->knock();
    timers_.expire_within(watcher_, first_look_for_refusal);
  }

 private:
  void look_for_refusal() {
    if (route_->refused()) news_.push_back({token_, errc::connection_refused});
    if (++looks_ == looks_for_refusal) return route_.reset();
    timers_.expire_within(watcher_, first_look_for_refusal * (1 << looks_));
  }

  std::optional<route_probe> route_;
  path_token token_;
  std::vector<path_news>& news_;
  timer_queue& timers_;
  unsigned looks_ = 0;
  timer watcher_ = timer::calling<&dialled_path::look_for_refusal>(this);
};

class connectionless_link final : public domain {
 public:
  connectionless_link(owned_info chosen, std::size_t packet_bytes, environment& of_engine,
                      descriptor_set& wakers)
      : domain{std::move(chosen),
               {.packet_bytes = packet_bytes, .lossless = false, .intact = false, .direct = false},
               of_engine,
               wakers} {}

  std::shared_ptr<port> listen(const address& local) override { return open_endpoint(local); }

  std::unique_ptr<path> dial(const address& remote, path_token token) override {
    const socket_address target = numeric(remote);
    route_probe route{target};
    const address source = route.source().to_address(remote.scheme);
    std::weak_ptr<shared_endpoint>& known = sources_[source.host];
    auto from = known.lock();
    if (!from) known = from = open_endpoint(source);
    return std::make_unique<dialled_path>(std::move(from), target, std::move(route), token, news_,
                                          shared().timers);
  }

  // A lone packet goes to its handler without the cost of looking for another.
  bool poll(link_events& listener) override {
    const std::size_t most = streak_ > 1 ? most_reads_per_poll : 1;
    std::size_t reads = 0;
    for (; reads < most; ++reads) {
      for (shared_endpoint& each : endpoints_) each.replenish();
      if (read_completions(listener) == 0) break;
    }
    streak_ = reads == most ? streak_ + 1 : 0;
    if (news_.empty()) return reads > 0;
    for (const path_news& each : std::exchange(news_, {})) {
      each.error ? listener.on_broken(each.token, each.error) : listener.on_connected(each.token);
    }
    return true;
  }

  bool prepare_to_sleep() override {
    for (shared_endpoint& each : endpoints_) each.replenish();
    return news_.empty() && waits().prepare_to_sleep();
  }

 private:
  std::shared_ptr<shared_endpoint> open_endpoint(const address& local) {
    auto opened = std::make_shared<shared_endpoint>(*this, local);
    endpoints_.push_back(*opened);
    return opened;
  }

  void on_received(port* receiver) noexcept override {
    static_cast<shared_endpoint*>(receiver)->on_received();
  }

  memory::intrusive_list<shared_endpoint> endpoints_;
  std::map<std::string, std::weak_ptr<shared_endpoint>> sources_;  // What dialling leaves from.
  std::vector<path_news> news_;
  std::size_t streak_ = 0;  // Of polls that found all that they looked for.
};

}  // namespace

std::unique_ptr<link> open_connectionless_link(owned_info provider, environment& shared,
                                               descriptor_set& wakers) {
  provider->addr_format = FI_SOCKADDR;  // So that one domain serves IPv4 and IPv6.
  const std::size_t packet_bytes = provider->tx_attr->inject_size;
  return std::make_unique<connectionless_link>(std::move(provider), packet_bytes, shared, wakers);
}

}  // namespace weft::transport::fabric
