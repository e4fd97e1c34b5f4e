#include "progress.hpp"

#include <sched.h>

#include <mutex>
#include <unordered_set>
#include <utility>

#include <asio/execution_context.hpp>
#include <asio/ip/tcp.hpp>

#include <weft/transport/catalogue.hpp>

namespace weft::detail {
namespace {

using namespace std::chrono_literals;
using transport::duration;
using transport::instant;

// The application's other handlers wait no longer than this, plus one handler of ours.
constexpr duration longest_turn = 90us;
// Yielding costs a system call, which must not delay a reply. After a long pass, such as one that
// wrote to a socket, no reply can come that soon, so an engine that has run dry yields at once.
constexpr duration long_pass = 2500ns;
constexpr duration idle_turn = patience::before_offering;

}  // namespace

class progress::service final : public asio::execution_context::service {
 public:
  static inline asio::execution_context::id id;
  explicit service(asio::execution_context& owner) : asio::execution_context::service{owner} {}

  [[nodiscard]] static service& of(const asio::any_io_executor& executor) {
    return asio::use_service<service>(asio::query(executor, asio::execution::context));
  }

  void add(std::shared_ptr<progress> started) {
    const std::scoped_lock lock{mutex_};
    running_.insert(std::move(started));
  }

  void remove(const std::shared_ptr<progress>& finished) {
    const std::scoped_lock lock{mutex_};
    running_.erase(finished);
  }

 private:
  // One engine's handler may own a buffer that another engine's link still holds.
  void shutdown() override {
    auto all = std::exchange(running_, {});
    std::erase_if(all, [](const auto& each) {
      const bool inherited = each->core_->inherited();
      if (inherited) each->leave_to_parent();
      return inherited;
    });
    for (const auto& each : all) each->shut_down();
    for (const auto& each : all) each->core_->discard_operations();
  }

  std::mutex mutex_;
  std::unordered_set<std::shared_ptr<progress>> running_;
};

lease_ptr progress::start(const asio::any_io_executor& executor, const options& chosen) {
  const auto made = std::make_shared<progress>(executor, chosen);
  made->alarm_.emplace(executor, made->wakers_.get(), [weak = made->weak_from_this()] {
    if (const auto self = weak.lock()) self->resume(true);
  });
  // After the alarm's own services, since Asio shuts the youngest down first.
  made->service_ = &service::of(executor);
  made->service_->add(made);
  return made->core_->lease();
}

progress::progress(const asio::any_io_executor& executor, const options& chosen)
    : core_{std::make_shared<core>(
          chosen, transport::random_source{},
          [this](const transport::first_use& first, transport::environment& shared) {
            return transport::open_network(first, shared, wakers_);
          },
          static_cast<driver&>(*this))},
      pace_{core_->shared.timers},
      routine_{run()} {
  core_->executor = executor;
}

progress::~progress() { routine_.frame.destroy(); }

progress::routine progress::run() {
  while (!core_->finished()) {
    const core* const outer = std::exchange(core::taking_turn, core_.get());
    const bool idle = take_turn();
    core::taking_turn = outer;
    if (core_->inherited()) co_return;  // A handler has forked, and this is the child.
    if (idle) patience_.on_idle_turn();
    if (idle && may_sleep() && core_->networks.prepare_to_sleep() && wakers_.watch()) {
      co_await sleep();
    } else {
      co_await yield();
    }
  }
  service_->remove(shared_from_this());
  shut_down();
}

// Passes until it is time to let the application run. True if the last pass found nothing to do.
bool progress::take_turn() noexcept {
  pace_.read_clock();
  turn_end_ = pace_.now() + longest_turn;
  for (instant idle_until = pace_.now() + idle_turn;;) {
    const instant before = pace_.now();
    const bool active = pass();
    if (thrown_ || core_->inherited()) return false;
    if (core_->consume_traffic()) {
      pace_.read_clock();
      const instant after = pace_.now();
      patience_.on_traffic(after);
      idle_until = after - before > long_pass ? after : after + idle_turn;
    } else {
      pace_.step();
    }
    if (pace_.now() >= turn_end_) return !active;
    if (!active && (pace_.now() >= idle_until || may_sleep())) return true;
  }
}

bool progress::pass() noexcept {
  const bool any = core_->take_in();
  while (core_->has_ready() && run_handler() && turn_goes_on()) {
  }
  if (core_->inherited()) return false;
  core_->end_turn();
  return any || core_->has_work();
}

// Only a handler can throw. Its exception leaves `run()` as Asio's own do, and the engine goes on.
bool progress::run_handler() noexcept {
  try {
    core_->run_next();
  } catch (...) {
    thrown_ = std::current_exception();
  }
  return !thrown_ && !core_->inherited();
}

bool progress::may_sleep() const noexcept {
  if (!core_->has_peers()) return true;
  switch (core_->settings.wait) {
    case wait_mode::adaptive:
      return patience_.may_sleep(pace_.now());
    case wait_mode::spin:
      return false;
    default:
      return true;
  }
}

std::suspend_always progress::yield() noexcept {
  if (!may_sleep()) wakers_.look_away();
  if (core_->settings.wait == wait_mode::adaptive && patience_.should_offer_core(pace_.now())) {
    const instant offered = pace_.now();
    sched_yield();
    pace_.read_clock();
    patience_.on_core_returned(offered, pace_.now());
  }
  resume_soon();
  return {};
}

// With no memory for the alarm, it stays awake.
std::suspend_always progress::sleep() noexcept {
  if (core_->finished() || transport::attempt([this] { set_alarm(); })) return yield();
  asleep_ = true;
  core_->fall_asleep();
  return {};
}

void progress::set_alarm() {
  if (core_->busy()) {
    if (!work_) work_ = asio::prefer(core_->executor, asio::execution::outstanding_work.tracked);
    alarm_->set(core_->shared.timers.next_deadline());
  } else {
    core_->listening() ? alarm_->set(instant::max()) : alarm_->clear();
    work_ = {};
  }
}

void progress::resume_soon() noexcept {
  next_turn_(core_->executor, [self = shared_from_this()] { self->resume(false); });
}

void progress::resume(bool only_if_asleep) {
  if (!core_->inherited()) {
    const auto lock = core_->lock_for_turn();
    if (!alarm_ || (only_if_asleep && !std::exchange(asleep_, false))) return;
    core_->stay_awake();
    routine_.frame.resume();
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }
  if (core_->inherited()) work_ = {};
}

void progress::wake() noexcept {
  asleep_ = false;
  pace_.read_clock();
  resume_soon();
}

void progress::wake_from_any_thread() noexcept {
  if (mail_call_posted_.exchange(true)) return;
  mail_call_(core_->executor, [self = shared_from_this()] {
    self->mail_call_posted_ = false;
    self->resume(true);
  });
}

void progress::look_up(const std::string& host, hosts_found found) {
  using asio::ip::tcp;
  const auto resolver = std::make_shared<tcp::resolver>(core_->executor);
  resolver->async_resolve(
      host, "",
      [resolver, home = core_, found = std::move(found)](std::error_code /*none_found*/,
                                                         const tcp::resolver::results_type& all) {
        if (home->inherited()) return;
        std::vector<std::string> hosts;
        const std::error_code error = transport::attempt([&] {
          for (const auto& each : all) hosts.push_back(each.endpoint().address().to_string());
        });
        const auto lock = home->lock();
        home->enter();
        found(std::move(hosts), error);
      });
}

void progress::shut_down() {
  const auto lock = core_->lock();
  core_->shut_down();
  alarm_.reset();
  work_ = {};
  core_->executor = {};
}

// It stays reachable, and is never destroyed.
void progress::leave_to_parent() noexcept {
  union never_destroyed {
    ~never_destroyed() {}  // NOLINT(*-use-equals-default): that would be deleted
    std::shared_ptr<progress> first{};
  };
  static never_destroyed inherited;
  next_inherited_ = std::exchange(inherited.first, shared_from_this());  // NOLINT(*-union-access)
  work_ = {};
  core_->executor = {};
}

}  // namespace weft::detail
