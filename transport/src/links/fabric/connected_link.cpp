#include "connected_link.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <rdma/fi_cm.h>

#include "connection.hpp"
#include "endpoint_name.hpp"
#include "event_queue.hpp"
#include "links/poll_depth.hpp"
#include "provider.hpp"
#include "shared_receives.hpp"

namespace weft::transport::fabric {
namespace {

using namespace std::chrono_literals;

// Reading an event queue costs system calls, so a busy loop does it only this often.
constexpr duration event_interval = 250us;
constexpr std::size_t packets_per_poll = 8;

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
      quiet_reads = event && event->request ? 0 : quiet_reads + 1;
      if (quiet_reads == 0) reject(*event->request);
    }
  }

  [[nodiscard]] address bound() const override { return bound_; }
  /// If it fails, the dialler has gone.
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
        receives_{traits().direct == direct_way::bodies
                      ? nullptr
                      : std::make_unique<shared_receives>(completions_)},
        connections_{completions_, *events_.id(), receives_.get()} {}

  std::shared_ptr<port> listen(const address& local) override {
    check_form(provider(), local);
    auto opened = std::make_shared<passive_port>(provider(), local, wakers_);
    ports_.push_back(opened);
    return opened;
  }

  std::unique_ptr<path> dial(const address& remote, path_token token) override {
    check_form(provider(), remote);
    const socket_address target = numeric(remote);
    auto dialled = std::make_unique<connection>(connections_, *aimed_at(provider(), target), token);
    dialled->connect(target);
    return dialled;
  }

  bool poll(link_events& listener) noexcept override {
    bool any = false;
    // Messages that are read together have their answers share a packet.
    depth_.read_up_to(packets_per_poll, [&] {
      replenish();
      any |= completions_.read(listener) > 0;
      return !connections_.without_a_receive.empty();
    });
    any |= env().timers.now() >= events_due_ && poll_events(listener);
    return connections_.news.tell(listener) || any;
  }

  bool prepare_to_sleep() override {
    const auto port_is_quiet = [](const std::weak_ptr<passive_port>& each) {
      const auto open = each.lock();
      return !open || (open->waits.prepare_to_sleep() && open->events.empty());
    };
    replenish();
    if (!connections_.news.empty() || !completions_.waits().prepare_to_sleep()) return false;
    if (events_.empty() && std::ranges::all_of(ports_, port_is_quiet)) return true;
    events_due_ = {};
    return false;
  }

 private:
  void replenish() noexcept {
    if (receives_) receives_->replenish();
    for (connection& each : connections_.without_a_receive) each.post_receive();
  }

  bool poll_events(link_events& listener) noexcept {
    bool any = false;
    std::erase_if(ports_, [](const auto& each) { return each.expired(); });
    for (const auto& each : ports_) {
      const auto open = each.lock();
      if (const auto event = open ? open->events.read() : std::nullopt) {
        event->request ? answer(*open, *event, listener) : note_failure("listening", event->error);
        any |= event->request != nullptr;
      }
    }
    if (const auto event = events_.read()) {
      event->subject != nullptr ? report(*event, listener)
                                : note_failure("fi_eq_read", event->error);
      any |= event->subject != nullptr;
    }
    if (!any) events_due_ = env().timers.now() + event_interval;
    return any;
  }

  void answer(passive_port& at, const connection_event& event, link_events& listener) noexcept {
    std::unique_ptr<connection> accepted;
    if (event.token && listener.wants_path(*event.token)) {
      const std::error_code error = memory::attempt([&] {
        accepted = std::make_unique<connection>(connections_, *event.request, *event.token);
        accepted->accept();
      });
      if (!error) return listener.on_accepted(at, *event.token, std::move(accepted));
      note_failure("accepting a connection", error);
    }
    ++env().packets_dropped;
    at.reject(*event.request);
  }

  void report(const connection_event& event, link_events& listener) noexcept {
    auto& subject = *static_cast<connection*>(event.subject->context);
    const path_token token = subject.token();
    if (event.what == connection_event::kind::connected) {
      subject.on_connected();
      return listener.on_connected(token);
    }
    // The path's last packets and failures may still be queued. No receive is posted meanwhile, so
    // this ends. If the path has gone by then, so has the news of it.
    subject.on_shut_down(event.error);
    while (completions_.read(listener) > 0) {
    }
  }

  descriptor_set& wakers_;
  completion_queue completions_;
  event_queue events_;
  instant events_due_;
  poll_depth depth_;
  std::vector<std::weak_ptr<passive_port>> ports_;
  std::unique_ptr<shared_receives> receives_;
  connection::services connections_;
};

}  // namespace

std::unique_ptr<link> open_connected_link(owned_info provider, environment& env,
                                          descriptor_set& wakers) {
  return std::make_unique<connected_link>(std::move(provider), env, wakers);
}

}  // namespace weft::transport::fabric
