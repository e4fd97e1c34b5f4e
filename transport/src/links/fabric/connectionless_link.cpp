#include "connectionless_link.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/serial/typed_text.hpp>

#include "address_book.hpp"
#include "links/port_set.hpp"
#include "links/refusal_watch.hpp"
#include "provider.hpp"

namespace weft::transport::fabric {
namespace {

// The UDP provider takes one datagram from the socket per poll, so more would only lie idle.
constexpr std::size_t datagram_receives = 2;
// A reliable one copies what finds no receive. Each peer adds one to these, since it holds one if
// it stalls mid-packet.
constexpr std::size_t spare_reliable_receives = 32;

owned<fid_ep> open_endpoint_at(domain& device, const address& local) {
  const fi_info& provider = device.provider();
  if (local.is_named() && !local.host.empty()) {
    throw std::system_error{
        errc::bad_address,
        fmt::format("the provider names its endpoints, so listen on {}://", local.scheme)};
  }
  const owned_info info =
      local.is_named() ? copy_info(&provider) : bound_to(provider, numeric(local));
  if (provider.addr_format != FI_SOCKADDR && info->addr_format != provider.addr_format) {
    throw std::system_error{
        errc::address_not_local,
        fmt::format("{} is not of the IP version that this engine first used", local.to_string())};
  }
  return open_object<fid_ep>(local.to_string(), [&](fid_ep** out) {
    return fi_endpoint(device.handle(), info.get(), out, nullptr);
  });
}

// Each has a queue and a wait set to itself: rxm and rxd leave a closed endpoint in its wait set,
// and call into it at the next wait.
class shared_endpoint final : public port, endpoint_owner {
 public:
  shared_endpoint(domain& device, const address& local, descriptor_set& wakers)
      : completions{device, wakers},
        book{device},
        end{completions, open_endpoint_at(device, local), *this},
        device_{device} {
    end.bind(book.id());
    end.enable();
    name_ = endpoint_name::of(end.get()->fid, device.provider());
    bound_ = name_.to_address(local.scheme);
  }

  [[nodiscard]] const endpoint_name& name() const noexcept { return name_; }
  [[nodiscard]] address bound() const override { return bound_; }
  std::unique_ptr<path> path_to(const return_address& name) override;

  void replenish() noexcept {
    const std::size_t wanted =
        device_.sends_datagrams()
            ? datagram_receives
            : std::min(spare_reliable_receives + book.size(), device_.provider().rx_attr->size);
    while (receives_ < wanted && end.post_receive()) ++receives_;
  }

  completion_queue completions;
  address_book book;
  endpoint end;

 private:
  // The packet counts as lost, and is sent again.
  void on_failed(const memory::fragment& carried, std::error_code why) noexcept override {
    const bool received = carried.kind == memory::fragment_class::receive;
    if (received) ++device_.env().packets_dropped;
    device_.note_failure(received ? "a receive" : "a send", why);
  }

  void on_received(memory::fragment& filled, std::size_t size,
                   link_events& events) noexcept override {
    --receives_;
    filled.size = size;
    size > 0 ? events.on_packet(filled, this) : filled.release();  // Or it is a `route_probe`'s.
  }

  domain& device_;
  endpoint_name name_;
  address bound_;
  std::size_t receives_ = 0;
};

class named_path final : public datagram_path {
 public:
  named_path(std::shared_ptr<shared_endpoint> from, const endpoint_name& remote,
             std::size_t route_limit)
      : datagram_path{route_limit},
        from_{std::move(from)},
        remote_{remote},
        to_{from_->book.enter(remote)} {}
  named_path(const named_path&) = delete;
  named_path& operator=(const named_path&) = delete;
  ~named_path() override { from_->book.leave(remote_); }

  bool send(memory::fragment& outgoing) noexcept override { return post(outgoing.bytes()); }
  void inject(std::span<const std::byte> packet) noexcept override { post(packet); }

  [[nodiscard]] return_address local_name() const override { return from_->name().bytes(); }

  std::optional<path_news::item> news;

 private:
  bool post(std::span<const std::byte> packet) noexcept {
    return to_.send(from_->end, reinterpret_cast<std::uintptr_t>(this), packet);
  }

  std::shared_ptr<shared_endpoint> from_;
  endpoint_name remote_;
  destination& to_;
};

std::unique_ptr<path> shared_endpoint::path_to(const return_address& name) {
  const auto remote = name_.sibling(name);
  if (!remote) return nullptr;
  const std::size_t limit = device_.sends_datagrams()
                                ? route_probe{remote->as_socket_address()}.datagram_limit()
                                : SIZE_MAX;
  return std::make_unique<named_path>(std::static_pointer_cast<shared_endpoint>(shared_from_this()),
                                      *remote, limit);
}

class connectionless_link final : public domain {
 public:
  connectionless_link(owned_info chosen, environment& of_engine, descriptor_set& wakers)
      : domain{std::move(chosen), of_engine}, wakers_{wakers} {}

  std::shared_ptr<port> listen(const address& local) override {
    check_form(provider(), local);
    return endpoints_.open(*this, local, wakers_);
  }

  std::unique_ptr<path> dial(const address& remote, path_token token) override {
    check_form(provider(), remote);
    std::optional<route_probe> route;
    if (!remote.is_named()) route.emplace(numeric(remote));
    auto from = source_at(route ? route->source().to_address(remote.scheme)
                                : address{.scheme = remote.scheme, .names_endpoint = true});
    const auto target = from->name().sibling(endpoint_name::from(remote).bytes());
    if (!target || (remote.is_named() && target->to_address(remote.scheme) != remote)) {
      throw std::system_error{errc::bad_address,
                              serial::in_quotes(remote.to_string()) + " names no endpoint"};
    }
    const bool by_datagram = route && sends_datagrams();
    auto dialled = std::make_unique<named_path>(std::move(from), *target,
                                                by_datagram ? route->datagram_limit() : SIZE_MAX);
    if (by_datagram) {
      dialled->refusal.emplace(std::move(*route), token, endpoints_.news, env().timers);
    } else {
      dialled->news.emplace(endpoints_.news, token).connected();
    }
    return dialled;
  }

  bool poll(link_events& listener) noexcept override {
    return endpoints_.poll(listener, [&](shared_endpoint& each) {
      each.replenish();
      return each.completions.read(listener) > 0;
    });
  }

  bool prepare_to_sleep() override {
    return endpoints_.all_quiet([](shared_endpoint& each) {
      each.replenish();
      return each.completions.waits().prepare_to_sleep();
    });
  }

 private:
  // A reliable endpoint is costly to open, and may still hold a goodbye when its last path goes.
  std::shared_ptr<shared_endpoint> source_at(const address& local) {
    auto source = endpoints_.source_at(local.host, *this, local, wakers_);
    if (!sends_datagrams()) kept_open_.insert(source);
    return source;
  }

  descriptor_set& wakers_;
  port_set<shared_endpoint> endpoints_;
  std::set<std::shared_ptr<shared_endpoint>> kept_open_;
};

}  // namespace

std::unique_ptr<link> open_connectionless_link(owned_info provider, environment& env,
                                               descriptor_set& wakers) {
  // So that one domain serves IPv4 and IPv6. Reliable providers compare names at the domain's size.
  if (provider->ep_attr->type == FI_EP_DGRAM) provider->addr_format = FI_SOCKADDR;
  return std::make_unique<connectionless_link>(std::move(provider), env, wakers);
}

}  // namespace weft::transport::fabric
