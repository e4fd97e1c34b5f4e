#include "asio_driver.hpp"

#include <sched.h>

#include <mutex>
#include <unordered_set>
#include <utility>

#include <asio/execution_context.hpp>
#include <asio/version.hpp>
#include <fmt/format.h>

#include "host_lookup.hpp"

namespace weft::detail {
namespace {

using namespace std::chrono_literals;
using transport::duration;
using transport::instant;

// Yielding costs a system call, which must not delay a reply. After a long pass, such as one that
// wrote to a socket, no reply can come that soon, so an engine that has run dry yields at once.
constexpr duration long_pass = 2500ns;

}  // namespace

class asio_driver::service final : public asio::execution_context::service {
 public:
  static inline asio::execution_context::id id;
  explicit service(asio::execution_context& owner) : asio::execution_context::service{owner} {}

  [[nodiscard]] static service& of(const asio::any_io_executor& executor) {
    return asio::use_service<service>(asio::query(executor, asio::execution::context));
  }

  void add(std::shared_ptr<asio_driver> started) {
    const std::scoped_lock lock{mutex_};
    running_.insert(std::move(started));
  }

  void remove(const std::shared_ptr<asio_driver>& finished) {
    const std::scoped_lock lock{mutex_};
    running_.erase(finished);
  }

 private:
  // One engine's handler may own a buffer that another engine's link still holds.
  void shutdown() override {
    auto all = std::exchange(running_, {});
    std::erase_if(all, [](const auto& each) {
      const bool inherited = each->engine_->inherited();
      if (inherited) each->leave_to_parent();
      return inherited;
    });
    for (const auto& each : all) each->shut_down();
    for (const auto& each : all) each->engine_->discard_operations();
    for (const auto& each : all) each->engine_->discard_stranded();
  }

  std::mutex mutex_;
  std::unordered_set<std::shared_ptr<asio_driver>> running_;
};

lease_ptr asio_driver::start(const asio::any_io_executor& executor, const maker& make) {
  const auto made = std::make_shared<asio_driver>(executor, make);
  made->alarm_.emplace(executor, made->wakers_.get(), [weak = made->weak_from_this()] {
    if (const auto self = weak.lock()) self->resume(true);
  });
  // After the alarm's own services, since Asio shuts the youngest down first.
  made->service_ = &service::of(executor);
  made->service_->add(made);
  return made->engine_->hold();
}

std::string asio_driver::version() {
  return fmt::format("{}.{}.{}", ASIO_VERSION / 100000, ASIO_VERSION / 100 % 1000,
                     ASIO_VERSION % 100);
}

asio_driver::asio_driver(const asio::any_io_executor& executor, const maker& make)
    : engine_{make(*this, wakers_)}, routine_{run()} {
  engine_->executor = executor;
}

asio_driver::~asio_driver() { routine_.frame.destroy(); }

asio_driver::routine asio_driver::run() {
  while (!engine_->finished()) {
    const context* const outer = std::exchange(context::taking_turn, engine_.get());
    bool idle = take_turn();
    context::taking_turn = outer;
    engine_->end_turn();
    if (engine_->inherited()) co_return;  // A handler has forked, and this is the child.
    idle = idle && !engine_->has_work();
    if (idle) policy_.on_idle_turn();
    if (idle && may_sleep() && engine_->prepare_to_sleep() && wakers_.watch()) {
      co_await sleep();
    } else {
      co_await yield();
    }
  }
  service_->remove(shared_from_this());
  shut_down();
}

// Passes until it is time to let the application run. True if the last pass found nothing to do.
bool asio_driver::take_turn() noexcept {
  pace& pacing = engine_->pacing;
  pacing.begin_turn();
  if (engine_->consume_outside_start()) policy_.on_outside_start(pacing.now());
  for (instant idle_until = pacing.now() + policy_.poll_time(pacing.now());;) {
    const instant before = pacing.now();
    const bool active = pass();
    if (thrown_ || engine_->inherited()) return false;
    if (std::exchange(engine_->traffic, false)) {
      pacing.read_clock();
      const instant after = pacing.now();
      policy_.on_traffic(after);
      if (policy_.shares_loop(after)) return false;
      idle_until = after - before > long_pass ? after : after + policy_.poll_time(after);
    } else {
      pacing.step();
    }
    if (pacing.turn_is_over()) return !active;
    if (!active && (pacing.now() >= idle_until || may_sleep())) return true;
  }
}

bool asio_driver::pass() noexcept {
  const bool any = engine_->take_in();
  while (engine_->has_ready() && run_handler() && engine_->pacing.step()) {
  }
  if (engine_->inherited()) return false;
  if (!engine_->due.empty()) engine_->end_pass();
  return any || engine_->has_work();
}

// Only a handler can throw. Its exception leaves `run()` as Asio's own do, and the engine goes on.
bool asio_driver::run_handler() noexcept {
  try {
    engine_->run_next();
  } catch (...) {
    thrown_ = std::current_exception();
  }
  return !thrown_ && !engine_->inherited();
}

bool asio_driver::may_sleep() const noexcept {
  if (!engine_->has_peers()) return true;
  switch (engine_->settings.wait) {
    case wait_mode::adaptive:
      return policy_.may_sleep(engine_->pacing.now());
    case wait_mode::spin:
      return false;
    default:
      return true;
  }
}

std::suspend_always asio_driver::yield() noexcept {
  if (!may_sleep()) wakers_.look_away();
  if (engine_->settings.wait == wait_mode::adaptive &&
      policy_.should_offer_core(engine_->pacing.now())) {
    const instant offered = engine_->pacing.now();
    sched_yield();
    engine_->pacing.read_clock();
    policy_.on_core_returned(offered, engine_->pacing.now());
  }
  resume_soon();
  return {};
}

// With no memory for the alarm, it stays awake.
std::suspend_always asio_driver::sleep() noexcept {
  if (engine_->finished() || memory::attempt([this] { set_alarm(); })) return yield();
  asleep_ = true;
  engine_->fall_asleep();
  return {};
}

void asio_driver::set_alarm() {
  if (engine_->busy()) {
    if (!work_) work_ = asio::prefer(engine_->executor, asio::execution::outstanding_work.tracked);
    alarm_->set(engine_->env.timers.next_deadline());
  } else {
    engine_->listening() ? alarm_->set(instant::max()) : alarm_->clear();
    work_ = {};
  }
}

void asio_driver::resume_soon() noexcept {
  next_turn_(engine_->executor, [self = shared_from_this()] { self->resume(false); });
}

void asio_driver::resume(bool only_if_asleep) {
  if (!engine_->inherited()) {
    const auto lock = engine_->lock_for_turn();
    if (!alarm_ || (only_if_asleep && !std::exchange(asleep_, false))) return;
    engine_->stay_awake();
    routine_.frame.resume();
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }
  if (engine_->inherited()) work_ = {};
}

void asio_driver::wake() noexcept {
  asleep_ = false;
  engine_->pacing.read_clock();
  resume_soon();
}

void asio_driver::wake_from_any_thread() noexcept {
  if (mail_call_posted_.exchange(true)) return;
  mail_call_(engine_->executor, [self = shared_from_this()] {
    self->mail_call_posted_ = false;
    self->resume(true);
  });
}

void asio_driver::look_up(const std::string& host, hosts_found found) {
  async_look_up(engine_->executor, host,
                [engine = engine_, found = std::move(found)](auto hosts, std::error_code error) {
                  if (engine->inherited()) return;
                  const auto lock = engine->lock();
                  engine->enter();
                  found(std::move(hosts), error);
                });
}

void asio_driver::shut_down() {
  const auto lock = engine_->lock();
  engine_->shut_down();
  alarm_.reset();
  work_ = {};
  engine_->executor = {};
}

// It stays reachable, and is never destroyed.
void asio_driver::leave_to_parent() noexcept {
  union never_destroyed {
    ~never_destroyed() {}  // NOLINT(*-use-equals-default): that would be deleted
    std::shared_ptr<asio_driver> first{};
  };
  static never_destroyed inherited;
  next_inherited_ = std::exchange(inherited.first, shared_from_this());  // NOLINT(*-union-access)
  work_ = {};
  engine_->executor = {};
}

}  // namespace weft::detail
