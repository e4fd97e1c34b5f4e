#include "progress.hpp"

#include <sched.h>

#include <mutex>
#include <unordered_set>
#include <utility>

#include <asio/execution_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>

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
    const auto all = std::exchange(running_, {});
    for (const auto& each : all) each->shut_down();
    for (const auto& each : all) each->core_->discard_operations();
  }

  std::mutex mutex_;
  std::unordered_set<std::shared_ptr<progress>> running_;
};

lease_ptr progress::start(const asio::any_io_executor& executor, const options& chosen) {
  const auto made = std::make_shared<progress>(executor, chosen);
  made->alarm_.emplace(executor, made->wakers_.get(), [weak = made->weak_from_this()] {
    if (const auto self = weak.lock()) self->on_alarm();
  });
  // After the alarm's own services, since Asio shuts the youngest down first.
  service::of(executor).add(made);
  return made->core_->make_lease(nullptr);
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
    if (idle) patience_.on_idle_turn();
    if (idle && may_sleep() && core_->networks.prepare_to_sleep() && wakers_.watch()) {
      co_await sleep();
    } else {
      co_await yield();
    }
  }
  service::of(core_->executor).remove(shared_from_this());
  shut_down();
}

// Passes until it is time to let the application run. True if the last pass found nothing to do.
bool progress::take_turn() try {
  pace_.read_clock();
  turn_end_ = pace_.now() + longest_turn;
  for (instant idle_until = pace_.now() + idle_turn;;) {
    const instant before = pace_.now();
    const bool active = pass();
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
} catch (...) {
  // A handler's exception leaves `run()` as Asio's own do, and the engine carries on.
  asio::post(core_->executor,
             [thrown = std::current_exception()] { std::rethrow_exception(thrown); });
  return false;
}

bool progress::pass() {
  const bool any = core_->take_in();
  while (core_->has_ready()) {
    core_->run_next();
    if (!turn_goes_on()) break;
  }
  core_->end_turn();
  return any || core_->has_work();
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

std::suspend_always progress::yield() {
  if (!may_sleep()) wakers_.look_away();
  if (core_->settings.wait == wait_mode::adaptive && patience_.should_offer_core(pace_.now())) {
    const instant offered = pace_.now();
    sched_yield();
    pace_.read_clock();
    patience_.on_core_returned(offered, pace_.now());
  }
  asio::post(core_->executor, [self = shared_from_this()] { self->resume(); });
  return {};
}

std::suspend_always progress::sleep() {
  if (core_->finished()) return yield();
  asleep_ = true;
  core_->fall_asleep();
  if (core_->busy()) {
    if (!work_) work_ = asio::prefer(core_->executor, asio::execution::outstanding_work.tracked);
    alarm_->set(core_->shared.timers.next_deadline());
  } else {
    core_->listening() ? alarm_->set(instant::max()) : alarm_->clear();
    work_ = {};
  }
  return {};
}

void progress::resume() {
  const auto lock = core_->lock_for_turn();
  if (alarm_) routine_.frame.resume();
}

void progress::on_alarm() {
  const auto lock = core_->lock_for_turn();
  if (!alarm_ || !std::exchange(asleep_, false)) return;
  core_->stay_awake();
  routine_.frame.resume();
}

void progress::wake() {
  asleep_ = false;
  pace_.read_clock();
  asio::post(core_->executor, [self = shared_from_this()] { self->resume(); });
}

void progress::wake_from_any_thread() {
  asio::post(core_->executor, [self = shared_from_this()] { self->on_alarm(); });
}

void progress::look_up(const std::string& host, hosts_found found) {
  using asio::ip::tcp;
  const auto resolver = std::make_shared<tcp::resolver>(core_->executor);
  resolver->async_resolve(
      host, "",
      [resolver, home = core_, found = std::move(found)](std::error_code /*none_found*/,
                                                         const tcp::resolver::results_type& all) {
        std::vector<std::string> hosts;
        for (const auto& each : all) hosts.push_back(each.endpoint().address().to_string());
        const auto lock = home->lock();
        home->enter();
        found(std::move(hosts));
      });
}

void progress::shut_down() {
  const auto lock = core_->lock();
  core_->shut_down();
  alarm_.reset();
  work_ = {};
  core_->executor = {};
}

}  // namespace weft::detail
