#pragma once

#include <chrono>
#include <system_error>
#include <tuple>

#include <asio/cancellation_type.hpp>

#include <weft/detail/buffers.hpp>
#include <weft/detail/handle.hpp>
#include <weft/export.hpp>
#include <weft/memory/intrusive_list.hpp>
#include <weft/transport/timer.hpp>

namespace weft::detail {

struct region_pin;
struct unfinished;

/// One asynchronous operation, from its start until its handler runs. Its plain hook is for
/// whatever it waits in, and then for the engine's ready list.
///
/// A derived class says what the operation does. `with_handler` adds what it is owed to.
class WEFT_EXPORT operation : public memory::list_hook<>,
                              public memory::list_hook<unfinished>,
                              public mail {
 public:
  static constexpr std::chrono::nanoseconds no_limit = std::chrono::nanoseconds::max();

  using signature = void(std::error_code);

  explicit operation(handle subject) noexcept : target{std::move(subject)} {}
  operation(const operation&) = delete;
  operation& operator=(const operation&) = delete;

  /// Hands the operation to its engine. If it has an `error` already, it only completes.
  void start() noexcept;
  /// Aborts it, or if a transfer holds its buffer, remembers the wish.
  void cancel() noexcept;
  /// What the handler's cancellation slot calls; a time limit calls `cancel` itself. Most
  /// operations have no effect if they are aborted, and so honour every type. For a foreign one
  /// this runs on the handler's thread, and must read nothing that the engine changes.
  virtual void on_cancellation(asio::cancellation_type /*asked*/) { cancel(); }

  /// May throw `std::bad_alloc`, but only before it has had any effect.
  virtual void begin() = 0;
  /// Takes the operation out of whatever it waits in. False if it must run to its end.
  [[nodiscard]] virtual bool withdraw() { return true; }

  /// Whether something will yet complete it, if it is pending when its executor has shut down.
  [[nodiscard]] virtual bool completes_after_shutdown() const noexcept { return true; }

  /// Both free the operation; the first then runs its handler.
  virtual void deliver() = 0;
  virtual void discard() noexcept = 0;

  /// A foreign one has been dropped on its way to its handler's executor.
  void on_undelivered() noexcept;

  /// The handler's arguments after the error, which this may still set.
  static std::tuple<> take_results() noexcept { return {}; }

  handle target;
  buffer_list bytes;  ///< The caller's, if it has any.
  region_pin* pins = nullptr;
  std::error_code error = target.engine().success;
  std::chrono::nanoseconds limit = no_limit;
  transport::timer deadline{expire, this};
  bool done = false;
  bool cancelled = false;

  bool in_spare_memory = false;

  /// The handler has an executor of its own, so `start` and `cancel` may come from another thread.
  bool foreign = false;
  bool reachable = true;  ///< By a foreign `cancel`. Guarded by the inbox.

 protected:
  ~operation() = default;

  /// Whether whoever asks can bear an effect that stays: `partial` or `terminal`.
  [[nodiscard]] static bool allows_effects(asio::cancellation_type asked) noexcept {
    return is_terminal(asked) || !!(asked & asio::cancellation_type::partial);
  }
  /// Whether they can bear that the object is of no more use.
  [[nodiscard]] static bool is_terminal(asio::cancellation_type asked) noexcept {
    return !!(asked & asio::cancellation_type::terminal);
  }

 private:
  static void expire(void* self);
};

/// Gives an operation its `bytes`, and keeps the caller's sequence, which may own the memory.
template <class Operation, class Buffers>
class with_buffers : public Operation {
 public:
  template <class... Args>
  with_buffers(handle subject, Buffers buffers, Args&&... args)
      : Operation{std::move(subject), std::forward<Args>(args)...}, kept_{std::move(buffers)} {
    this->bytes = parts_.list();
  }

 protected:
  ~with_buffers() = default;

 private:
  Buffers kept_;
  flattened<Buffers> parts_{kept_, this->error};
};

}  // namespace weft::detail
