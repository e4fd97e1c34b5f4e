// For libraries that add operations of their own, as calls and jobs do.
#pragma once

#include <concepts>
#include <system_error>
#include <utility>

#include <weft/detail/initiate.hpp>
#include <weft/export.hpp>
#include <weft/receiver.hpp>

namespace weft {

/// An operation that is made of weft's others. Tokens, executors, timeouts and the end of its
/// engine work for it as they do for those. The engine calls these members on its executor:
///
/// - `void begin()` starts it. It may throw `std::bad_alloc`, before it has had any effect.
/// - `bool withdraw()` cancels it. True, the default, completes it with `operation_aborted`. After
///   false it must call `complete` itself.
///
/// `on_cancellation(type)` may be overridden to call `cancel()` for only some types. For results,
/// declare a `signature`, and a `take_results()` that returns them as a tuple.
class WEFT_EXPORT custom_operation : public detail::operation {
 public:
  /// The first argument of a derived class's constructor, which passes it on.
  using origin = detail::handle;

  explicit custom_operation(origin started_on) noexcept : operation{std::move(started_on)} {}

  /// Has the handler run soon, or destroyed now if the executor has shut down.
  void complete(std::error_code outcome = {}) noexcept;
  /// Whether the engine has been destroyed, and so is cancelling all that it had.
  [[nodiscard]] bool engine_gone() const noexcept;

  /// When the execution context is destroyed, no handler runs any more, and so one that is still
  /// pending is destroyed too. Return true instead if some destructor will call `complete`.
  [[nodiscard]] bool completes_after_shutdown() const noexcept override { return false; }

  /// The `peer`, `engine_ref` or `receiver` that it was started on.
  template <class Subject>
  [[nodiscard]] Subject subject() const noexcept {
    return Subject{target};
  }

 protected:
  ~custom_operation() = default;
};

/// Starts an `Operation` on `subject`, which it holds open. Its constructor gets `args` after the
/// origin, and must not throw.
template <std::derived_from<custom_operation> Operation, class Token, class... Args>
auto async_start(const receiver& subject, Token&& token, Args&&... args) {
  return detail::initiate<Operation>(std::forward<Token>(token),
                                     detail::handle_of(subject).checked(),
                                     std::forward<Args>(args)...);
}

}  // namespace weft
