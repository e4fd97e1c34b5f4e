#include "connected_link.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <rdma/fi_cm.h>

#include <weft/serial/record.hpp>

#include "endpoint.hpp"
#include "endpoint_name.hpp"
#include "event_queue.hpp"
#include "provider.hpp"

namespace weft::transport::fabric {
namespace {

using namespace std::chrono_literals;

// Reading an event queue costs system calls, so a busy loop does it only this often.
constexpr duration event_interval = 250us;

// Receive fragments are used in rotation, so under load few are posted and they stay in the cache.
// But a peer that stalls mid-packet holds one, unseen. So after a quiet spell there is one for
// every path, and stalled peers hold up the others no longer than that.
constexpr std::size_t spare_receives = 3;
constexpr std::size_t most_receives_under_load = 32;
constexpr duration quiet_spell = 1ms;

class connection final : public path {
 public:
  connection(completion_queue& queue, fi_info& info, std::size_t& count, path_token token)
      : end{queue, open_object<fid_ep>("fi_endpoint",
                                       [&](fid_ep** out) {
                                         return fi_endpoint(queue.home().handle(), &info, out,
                                                            this);
                                       })},
        count_{count},
        token_{token} {
    ++count_;
  }
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;

  ~connection() override {
    // A forked child may hold the socket too, so closing it would not be enough.
    fi_shutdown(end.get(), 0);
    --count_;
  }

  bool send(memory::fragment& outgoing) override { return end.send(outgoing) == 0; }
  void inject(std::span<const std::byte> packet) noexcept override { end.send_copy(packet); }
  void sever() noexcept override { fi_shutdown(end.get(), 0); }

  [[nodiscard]] path_token token() const noexcept { return token_; }

  endpoint end;

 private:
  std::size_t& count_;
  path_token token_;
};

// Each port has a fabric to itself. The TCP providers keep polling connections that have not sent
// their request yet, and use the passive endpoint when they do, even after it has been closed.
class passive_port final : public port {
 public:
  passive_port(const fi_info& provider, const address& local, descriptor_set& wakers)
      : own_fabric{open_fabric(provider)},
        waits{*own_fabric, wait_set::waking::by_events, wakers},
        events{waits} {
    const owned_info info = bound_to(provider, numeric(local));
    endpoint = open_object<fid_pep>(local.to_string(), [&](fid_pep** out) {
      return fi_passive_ep(waits.fabric(), info.get(), out, nullptr);
    });
    must(fi_pep_bind(endpoint.get(), events.id(), 0), "fi_pep_bind");
    must(fi_listen(endpoint.get()), local.to_string());
    bound_ = endpoint_name::of(endpoint->fid, provider).to_address(local.scheme);
  }
  passive_port(const passive_port&) = delete;
  passive_port& operator=(const passive_port&) = delete;

  // One read may take a socket, and only the next its request.
  ~passive_port() override {
    for (int quiet_reads = 0; quiet_reads < 2;) {
      const auto event = events.read();
      quiet_reads = event ? 0 : quiet_reads + 1;
      if (event && event->request) reject(*event->request);
    }
  }

  [[nodiscard]] address bound() const override { return bound_; }
  void reject(const fi_info& request) const noexcept {
    fi_reject(endpoint.get(), request.handle, nullptr, 0);
  }

  owned<fid_fabric> own_fabric;
  wait_set waits;
  event_queue events;
  owned<fid_pep> endpoint;

 private:
  address bound_;
};

class connected_link final : public domain {
 public:
  connected_link(owned_info chosen, environment& of_engine, descriptor_set& wakers)
      : domain{std::move(chosen), of_engine},
        wakers_{wakers},
        completions_{*this, wakers},
        events_{completions_.waits()},
        receives_{completions_, open_object<fid_ep>("fi_srx_context", [&](fid_ep** out) {
                    return fi_srx_context(handle(), provider().rx_attr, out, nullptr);
                  })} {}

  std::shared_ptr<port> listen(const address& local) override {
    check_form(provider(), local);
    auto opened = std::make_shared<passive_port>(provider(), local, wakers_);
    ports_.push_back(opened);
    return opened;
  }

  std::unique_ptr<path> dial(const address& remote, path_token token) override {
    check_form(provider(), remote);
    const socket_address target = numeric(remote);
    auto dialled = open_connection(*aimed_at(provider(), target), token);
    const auto data = serial::encoded(other_end(token));
    must(fi_connect(dialled->end.get(), target.data(), data.data(), data.size()),
         remote.to_string());
    return dialled;
  }

  bool poll(link_events& listener) override {
    replenish();
    const bool completed = completions_.read(listener) > 0;
    return (shared().timers.now() >= events_due_ && poll_events(listener)) || completed;
  }

  bool prepare_to_sleep() override {
    const auto port_is_quiet = [](const std::weak_ptr<passive_port>& each) {
      const auto open = each.lock();
      return !open || (open->waits.prepare_to_sleep() && open->events.empty());
    };
    replenish();
    if (!completions_.waits().prepare_to_sleep()) return false;
    if (events_.empty() && std::ranges::all_of(ports_, port_is_quiet)) return true;
    events_due_ = {};
    return false;
  }

 private:
  std::unique_ptr<connection> open_connection(fi_info& info, path_token token) {
    auto opened = std::make_unique<connection>(completions_, info, paths_, token);
    opened->end.bind(*events_.id());
    opened->end.bind(receives_.get()->fid);
    opened->end.enable();
    return opened;
  }

  // Those that are posted, and those whose packets are being read.
  std::size_t receives_in_use() noexcept { return pools().receive.in_use() - pools().reordering; }

  void replenish() {
    post_receives(std::min(paths_ + spare_receives, most_receives_under_load));
    if (receives_in_use() < paths_ + spare_receives) {
      shared().timers.expire_within(quiet_timer_, quiet_spell);
    }
  }

  void post_receives(std::size_t in_use) {
    while (receives_in_use() < in_use && receives_.post_receive(nullptr)) {
    }
  }

  void on_received(port* /*receiver*/) noexcept override { received_lately_ = true; }

  void on_quiet_timer() {
    if (!std::exchange(received_lately_, false)) post_receives(paths_ + spare_receives);
  }

  bool poll_events(link_events& listener) {
    bool any = false;
    std::erase_if(ports_, [](const auto& each) { return each.expired(); });
    for (const auto& each : ports_) {
      const auto open = each.lock();
      if (const auto event = open ? open->events.read() : std::nullopt; event && event->request) {
        answer(*open, *event, listener);
        any = true;
      }
    }
    if (const auto event = events_.read()) {
      report(*event, listener);
      any = true;
    }
    if (!any) events_due_ = shared().timers.now() + event_interval;
    return any;
  }

  void answer(passive_port& at, const connection_event& event, link_events& listener) {
    std::unique_ptr<connection> accepted;
    try {
      if (event.token && listener.wants_path(*event.token)) {
        accepted = open_connection(*event.request, *event.token);
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): rejected below
    }
    if (accepted && fi_accept(accepted->end.get(), nullptr, 0) == 0) {
      const path_token token = accepted->token();
      return listener.on_accepted(at, token, std::move(accepted));
    }
    ++shared().packets_dropped;
    at.reject(*event.request);
  }

  void report(const connection_event& event, link_events& listener) {
    const path_token token = static_cast<connection*>(event.subject->context)->token();
    if (event.what == connection_event::kind::connected) return listener.on_connected(token);
    // The path's last packets may still be queued. No receive is posted meanwhile, so this ends.
    while (completions_.read(listener) > 0) {
    }
    listener.on_broken(token, event.error);
  }

  descriptor_set& wakers_;
  completion_queue completions_;
  event_queue events_;
  instant events_due_;
  std::vector<std::weak_ptr<passive_port>> ports_;
  std::size_t paths_ = 0;

  endpoint receives_;
  bool received_lately_ = false;
  timer quiet_timer_ = timer::calling<&connected_link::on_quiet_timer>(this);
};

}  // namespace

std::unique_ptr<link> open_connected_link(owned_info provider, environment& shared,
                                          descriptor_set& wakers) {
  return std::make_unique<connected_link>(std::move(provider), shared, wakers);
}

}  // namespace weft::transport::fabric
