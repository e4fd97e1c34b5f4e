#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>
#include <vector>

#include <weft/counters.hpp>
#include <weft/listener.hpp>
#include <weft/options.hpp>
#include <weft/transport/hub.hpp>

#include "acceptor.hpp"
#include "connection.hpp"
#include "forks.hpp"
#include "inbox.hpp"
#include "loans.hpp"
#include "reader_line.hpp"

namespace weft::detail {

/// Runs a core's turns: `progress` on an Asio executor, or a simulation.
class driver {
 public:
  using hosts_found = std::function<void(std::vector<std::string>, std::error_code)>;

  /// Sets the core's time, and has a turn run soon.
  virtual void wake() noexcept = 0;
  virtual void wake_from_any_thread() noexcept = 0;
  virtual void read_clock() = 0;
  /// Follows each handler's worth of work in a turn. False if it is time to yield.
  [[nodiscard]] virtual bool turn_goes_on() noexcept { return false; }
  /// Calls `found` later, with the numeric addresses of `host`, or with none.
  virtual void look_up(const std::string& host, hosts_found found) = 0;

 protected:
  ~driver() = default;
};

/// An engine, but for its loop. It reads no clock and never waits. One pass of its driver is
///
///   take_in();  while (has_ready()) run_next();  end_turn();
///
/// Only a handler throws. Where the core itself finds no memory, the step has no effect and waits,
/// or its operation fails with `not_enough_memory`, or one peer is given up with `out_of_memory`.
class core final : public context, public std::enable_shared_from_this<core> {
 public:
  core(const options& chosen, transport::random_source random, transport::hub::opener open,
       driver& runner);
  core(const core&) = delete;
  core& operator=(const core&) = delete;
  ~core();

  [[nodiscard]] static core& of(const handle& subject) noexcept {
    return static_cast<core&>(*subject.held->home);
  }

  // For the driver.

  /// The core whose turn this thread is in.
  [[gnu::tls_model("initial-exec")]] static inline thread_local const core* taking_turn = nullptr;

  /// Polls the networks, reads what came and runs timers. True if anything happened.
  bool take_in() noexcept;
  [[nodiscard]] bool has_ready() const noexcept { return !ready_.empty(); }
  /// Runs one handler, and passes on what it throws.
  void run_next();
  /// Sends what the handlers have left, and what the connections owe.
  void end_turn() noexcept;

  /// Whether another pass would do something, even if nothing more arrives.
  [[nodiscard]] bool has_work() const noexcept {
    return has_ready() || !scheduled_.empty() || inbox_.has_mail();
  }
  /// Whether messages have moved or handlers have run since the last call. Heartbeats do not count.
  [[nodiscard]] bool consume_traffic() noexcept { return std::exchange(traffic_, false); }
  /// Whether it must keep the application's loop running.
  [[nodiscard]] bool busy() const noexcept {
    return sessions_ > 0 || !unfinished_.empty() || networks.greeting();
  }
  [[nodiscard]] bool has_peers() const noexcept { return sessions_ > 0; }
  [[nodiscard]] bool listening() const noexcept { return !acceptors_.empty(); }
  /// Whether the engine and all its handles are gone, and its peers have ended.
  [[nodiscard]] bool finished() const noexcept { return leases_ == 0 && !busy() && !has_work(); }
  /// From now on a change calls the driver's `wake`.
  void fall_asleep() noexcept { awake_ = false; }
  void stay_awake() noexcept { awake_ = true; }

  /// Closes every link, so that nothing touches a user's buffer again. The driver is not used
  /// again.
  void shut_down();
  /// Then destroys the handlers, which may own those buffers.
  void discard_operations() noexcept;

  // For the public interface.

  /// Whether this process is a forked child of the one that made it. Nothing else may then be used.
  [[nodiscard]] bool inherited() const noexcept { return born_in_.left(); }
  /// Comes first in every call from outside a pass.
  void enter() noexcept {
    if (!awake_ || inbox_.has_mail()) catch_up();
  }
  /// Held for each of the driver's turns, and by the calls that are safe on any thread.
  /// Throws `std::system_error` if it is `inherited`.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock();
  /// The same, but lets any other thread that is waiting go first.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock_for_turn();

  /// Whether the caller is a handler of this engine's turn, and nothing else is waiting to run.
  [[nodiscard]] bool runs_one_handler() const noexcept {
    return taking_turn == this && !has_ready() && !inherited();
  }
  /// And whether it may do what another handler would have.
  [[nodiscard]] bool lets_handler_go_on() noexcept {
    return runs_one_handler() && !inbox_.has_mail() && !abandoned_ && driver_->turn_goes_on();
  }

  void start(operation& started) noexcept;
  void cancel(operation& cancelled) noexcept;
  /// From any thread. False if nobody will ever read it.
  bool post(mail& subject, mail::kind asks) noexcept {
    return !inherited() && inbox_.post(subject, asks);
  }
  /// Whether `dropped` was being dispatched by this thread, which then decides what becomes of it.
  [[nodiscard]] static bool take_back(const operation& dropped) noexcept;

  /// The one that stands for the whole engine.
  [[nodiscard]] lease_ptr lease() noexcept { return hold(lease_); }
  [[nodiscard]] listener listen(const transport::address& local);
  void stop_listening(const acceptor& closed);
  /// The `engine` is gone: nothing new starts, and the peers close.
  void abandon();
  [[nodiscard]] bool abandoned() const noexcept { return abandoned_; }

  [[nodiscard]] engine_counters counters() const noexcept;

  // For its parts.

  [[nodiscard]] transport::instant now() const noexcept { return shared.timers.now(); }
  [[nodiscard]] std::uint64_t next_rank() noexcept { return ++rank_; }
  [[nodiscard]] std::uint64_t next_serial_number() noexcept { return ++connections_made_; }
  void note_traffic() noexcept { traffic_ = true; }

  void complete(operation& ended, std::error_code error) noexcept {
    if (error) ended.error = error;
    complete(ended);
  }
  void complete(operation& ended) noexcept {
    ended.done = true;
    ended.deadline.cancel();
    memory::unlink<void>(ended);
    memory::unlink<unfinished>(ended);
    ready_.push_back(ended);
    if (ended.pins != nullptr) unpin_buffers(ended);
  }

  void schedule(connection& changed) noexcept {
    if (!memory::linked<scheduled>(changed)) scheduled_.push_back(changed);
  }

  /// Whether the budget has that many bytes, if need be by evicting the messages of dropped peers.
  bool make_room(std::size_t bytes) noexcept;
  [[nodiscard]] bool make_room_for_a_peer() noexcept { return make_room(connection::cost_bytes); }
  connection& adopt(std::unique_ptr<transport::session> carrier, dialling* dialled_by);
  void on_session_ended() noexcept { --sessions_; }
  [[nodiscard]] lease_ptr hold(detail::lease& wanted) noexcept {
    if (wanted.holders.fetch_add(1, std::memory_order_acq_rel) == 0) begin_term(wanted);
    return lease_ptr{wanted};
  }
  void look_up(const std::string& host, driver::hosts_found found) {
    driver_->look_up(host, std::move(found));
  }

  [[nodiscard]] mailbox<of_engine>& any_peer(std::uint16_t channel) {
    return any_peer_.get(channel);
  }

  const options settings;
  transport::environment shared;
  transport::hub networks;
  budget funds;
  loans lent{*this};
  reader_line readers;

 private:
  void pin_buffers(operation& pending);
  void unpin_buffers(operation& ended) noexcept;
  void catch_up() noexcept;
  void read_mail() noexcept;
  void answer(const inbox::request& asked) noexcept;
  void dispatch(operation& foreign);
  void begin_term(detail::lease& taken) noexcept;
  bool evict_oldest() noexcept;
  bool relieve_budget() noexcept;
  void destroy(connection& finished) noexcept;

  driver* driver_;  // Null once shut down.
  inbox inbox_;
  bool reading_mail_ = false;
  birth_process born_in_;
  detail::lease lease_{nullptr};
  std::recursive_mutex mutex_;
  std::atomic<unsigned> waiting_for_mutex_ = 0;

  memory::intrusive_list<operation, unfinished> unfinished_;
  memory::intrusive_list<operation> ready_;

  channel_table<mailbox<of_engine>> any_peer_;
  memory::intrusive_list<connection> connections_;  // Owned.
  memory::intrusive_list<connection, scheduled> scheduled_;
  memory::intrusive_list<connection, orphaned> orphans_;  // Oldest first.
  std::vector<std::shared_ptr<acceptor>> acceptors_;
  traffic_counters of_past_peers_;

  std::uint64_t rank_ = 0;
  std::uint64_t connections_made_ = 0;
  std::uint64_t messages_evicted_ = 0;
  std::size_t sessions_ = 0;
  std::size_t leases_ = 0;
  bool awake_ = false;
  bool traffic_ = false;
  bool abandoned_ = false;
};

inline lease_ptr connection::lease() noexcept { return engine_.hold(lease_); }
inline void connection::schedule() noexcept { engine_.schedule(*this); }

}  // namespace weft::detail
