#include "ring_network.hpp"

#include <list>

#include <fmt/format.h>

#include "greeting.hpp"

namespace weft::transport::ring {
namespace {

using namespace std::chrono_literals;

// A busy loop looks at the sockets only this often: for deaths and newcomers, and if some rings are
// not being polled, for their doorbells.
constexpr duration socket_interval = 250us;
constexpr duration doorbell_interval = 20us;
// This many rings are polled however quiet they are. Of any more, the quiet ones are left out.
constexpr std::size_t always_polled = 4;
constexpr duration sweep_interval = 1ms;
// A listener that has run out of descriptors would otherwise be woken without end.
constexpr duration pause_when_full = 100ms;

class ring_port final : public listening, socket_watch::owner {
 public:
  ring_port(ring_group& group, address local, session_acceptor& acceptor, std::size_t& greeting)
      : group_{group},
        local_{std::move(local)},
        acceptor_{acceptor},
        greeting_{greeting},
        socket_{group.sockets, local_socket::listen(local_.host), *this} {}
  ring_port(const ring_port&) = delete;
  ring_port& operator=(const ring_port&) = delete;
  ~ring_port() override { greeting_ -= greeters_.size(); }

  [[nodiscard]] address bound() const override { return local_; }

 private:
  void on_readable() override {
    const std::error_code error = memory::attempt([this] { greet(); });
    if (!error) return;
    note_failure(group_.env, local_, error);
    socket_.pause(true);
    group_.env.timers.expire_within(resumer_, pause_when_full);
  }

  void greet() {
    auto caller = socket_->accept();
    if (!caller) return;
    if (!caller->other_end_is_same_user()) {
      note_refusal(group_.env, refusal_reason::other_user);
      const auto refusal = serial::encoded(packet_kind::refusal, refusal_reason::other_user);
      return static_cast<void>(caller->send(refusal));
    }
    greeters_.emplace_back(group_, std::move(*caller), local_, acceptor_,
                           [this](greeter& done) { forget(done); });
    ++greeting_;
    if (greeters_.size() > most_handshakes) forget(greeters_.front());
  }

  void resume() { socket_.pause(false); }

  void forget(const greeter& done) {
    --greeting_;
    greeters_.remove_if([&done](const greeter& each) { return &each == &done; });
  }

  ring_group& group_;
  address local_;
  session_acceptor& acceptor_;
  std::size_t& greeting_;
  socket_watch::entry socket_;
  std::list<greeter> greeters_;  // Oldest first.
  timer resumer_ = timer::calling<&ring_port::resume>(this);
};

class ring_network final : public network {
 public:
  ring_network(environment& env, descriptor_set& wakers) : group_{env, wakers} {}

  std::unique_ptr<listening> listen(const address& local, session_acceptor& acceptor) override {
    address named = local;
    if (named.host.empty()) named.host = fmt::format("{:016x}", group_.env.random.next());
    return std::make_unique<ring_port>(group_, std::move(named), acceptor, greeting_);
  }

  std::unique_ptr<session> dial(const address& remote) override {
    return std::make_unique<dialled_ring_session>(group_, remote);
  }

  bool poll() override {
    bool any = group_.env.timers.now() >= sockets_due_ && poll_sockets();
    for (ring_session& each : group_.polled) any |= each.poll();
    return any;
  }

  bool prepare_to_sleep() override {
    sockets_due_ = {};
    for (ring_session& each : group_.polled) {
      if (!each.ask_for_doorbell()) return false;
    }
    return true;
  }

  [[nodiscard]] bool polls_by_system_call() const noexcept override { return false; }
  [[nodiscard]] bool greeting() const noexcept override { return greeting_ > 0; }
  [[nodiscard]] pool_usage pools() const noexcept override { return {}; }

 private:
  bool poll_sockets() {
    const instant now = group_.env.timers.now();
    const bool crowded = group_.open_sessions > always_polled;
    if (crowded && now >= sweep_due_) {
      sweep_due_ = now + sweep_interval;
      for (ring_session& each : group_.polled) {
        if (!each.consume_use() && each.ask_for_doorbell()) each.unlink();
      }
    }
    const bool any = group_.sockets.poll();
    if (!any) sockets_due_ = now + (crowded ? doorbell_interval : socket_interval);
    return any;
  }

  ring_group group_;
  std::size_t greeting_ = 0;
  instant sockets_due_;
  instant sweep_due_;
};

}  // namespace

std::unique_ptr<network> open_ring_network(environment& env, descriptor_set& wakers) {
  return std::make_unique<ring_network>(env, wakers);
}

}  // namespace weft::transport::ring
