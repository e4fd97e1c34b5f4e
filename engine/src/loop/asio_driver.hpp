#pragma once

#include <atomic>
#include <coroutine>
#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include <asio/any_io_executor.hpp>

#include <weft/transport/descriptor.hpp>

#include "alarm.hpp"
#include "idle_policy.hpp"
#include "scheduler.hpp"
#include "sure_post.hpp"

namespace weft::detail {

/// The coroutine that drives one engine on the application's executor.
///
/// Its execution context owns it, so it outlives the `engine` for as long as peers are closing or
/// handles remain, and is shut down before that context destroys any handler.
class asio_driver final : driver, public std::enable_shared_from_this<asio_driver> {
 public:
  /// Makes the engine, which adds the descriptors that it sleeps on to the set.
  using maker = std::function<std::shared_ptr<scheduler>(driver&, transport::descriptor_set&)>;

  /// Returns the lease that stands for the whole engine.
  [[nodiscard]] static lease_ptr start(const asio::any_io_executor& executor, const maker& make);

  /// Of the Asio that the library was built with.
  [[nodiscard]] static std::string version();

  asio_driver(const asio::any_io_executor& executor, const maker& make);
  asio_driver(const asio_driver&) = delete;
  asio_driver& operator=(const asio_driver&) = delete;
  ~asio_driver();

 private:
  class service;

  struct routine {
    struct promise_type {
      routine get_return_object() noexcept {
        return {std::coroutine_handle<promise_type>::from_promise(*this)};
      }
      static std::suspend_always initial_suspend() noexcept { return {}; }
      static std::suspend_always final_suspend() noexcept { return {}; }
      static void return_void() noexcept {}
      [[noreturn]] static void unhandled_exception() noexcept { std::terminate(); }
    };

    std::coroutine_handle<> frame;
  };

  void wake() noexcept override;
  void wake_from_any_thread() noexcept override;
  void read_clock() override { engine_->pacing.read_clock(); }
  void look_up(const std::string& host, hosts_found found) override;

  routine run();
  bool take_turn() noexcept;
  bool pass() noexcept;
  bool run_handler() noexcept;
  [[nodiscard]] bool may_sleep() const noexcept;
  std::suspend_always yield() noexcept;
  std::suspend_always sleep() noexcept;
  void set_alarm();
  void resume_soon() noexcept;
  void resume(bool only_if_asleep);
  void shut_down();
  void leave_to_parent() noexcept;

  service* service_ = nullptr;
  transport::descriptor_set wakers_;
  std::shared_ptr<scheduler> engine_;
  std::optional<alarm> alarm_;
  asio::any_io_executor work_;  // Keeps the application's loop running while asleep and busy.
  routine routine_;
  idle_policy policy_;
  bool asleep_ = true;
  std::exception_ptr thrown_;  // By a handler of this turn.

  sure_post next_turn_;
  sure_post mail_call_;
  std::atomic<bool> mail_call_posted_ = false;
  std::shared_ptr<asio_driver> next_inherited_;
};

}  // namespace weft::detail
