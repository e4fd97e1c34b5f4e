#pragma once

#include <memory>
#include <vector>

#include <weft/listener.hpp>
#include <weft/transport/hub.hpp>

#include "loop/scheduler.hpp"
#include "peers/acceptor.hpp"

namespace weft::detail {

/// An engine, but for its driver: it owns one of each room's tables. No room knows of it.
class core final : public scheduler {
 public:
  /// Throws `std::invalid_argument` for a senseless option.
  core(const options& chosen, transport::random_source random, transport::hub::opener open,
       driver& runner);

  [[nodiscard]] static core& of(const handle& subject) noexcept {
    return static_cast<core&>(subject.engine());
  }

  bool take_in() noexcept override;
  void end_pass() noexcept override;
  [[nodiscard]] bool has_peers() const noexcept override { return peers.sessions() > 0; }
  [[nodiscard]] bool listening() const noexcept override { return !acceptors_.empty(); }
  [[nodiscard]] bool prepare_to_sleep() override { return networks.prepare_to_sleep(); }

  [[nodiscard]] listener listen(const transport::address& local);
  void stop_listening(const acceptor& closed);
  [[nodiscard]] peer connect_to_self();
  [[nodiscard]] engine_counters counters() const noexcept;

  transport::hub networks;
  matcher matching{*this};
  grant_table grants{*this};
  peer_table peers{*this, matching, grants};

 private:
  [[nodiscard]] bool greeting() const noexcept override { return networks.greeting(); }
  void on_unleased(connection& dropped) noexcept override { dropped.close(); }
  void put_back(inbox::mail_list& claimed) noexcept override { matcher::put_back(claimed); }
  void discard(mail& claimed) noexcept override {
    matcher::discard(static_cast<waiting_message&>(claimed));
  }
  void close_peers() override;
  void close_links() override;
  void require_alive() const;

  std::vector<std::shared_ptr<acceptor>> acceptors_;
};

/// An engine under its lock, for the calls that are safe on any thread. Making one throws if the
/// handle is empty, or the engine `inherited`.
struct locked_core {
  explicit locked_core(const handle& subject) : engine{core::of(subject.checked())} {}
  core* operator->() const noexcept { return &engine; }

  core& engine;
  const std::unique_lock<std::recursive_mutex> lock = engine.lock();
};

/// The same, for a call that may give it work.
struct entered_core : locked_core {
  explicit entered_core(const handle& subject) : locked_core{subject} { engine.enter(); }
};

}  // namespace weft::detail
