// Joins an operation to an Asio completion handler.
#pragma once

#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <asio/associated_allocator.hpp>
#include <asio/associated_cancellation_slot.hpp>
#include <asio/associated_executor.hpp>
#include <asio/async_result.hpp>
#include <asio/dispatch.hpp>
#include <asio/execution/outstanding_work.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/use_awaitable.hpp>

#include <weft/detail/executor_target.hpp>
#include <weft/detail/operation.hpp>
#include <weft/timeout.hpp>

namespace weft::detail {

/// A `std::system_error`, or if there is no memory for that, a `std::bad_alloc`.
[[nodiscard]] WEFT_EXPORT std::exception_ptr exception_for(std::error_code error) noexcept;

/// Lives in a cancellation slot. It and its operation each tell the other when they go.
class canceller {
 public:
  canceller(operation& subject, canceller*& known_as) noexcept
      : subject_{&subject}, known_as_{&known_as} {
    known_as = this;
  }
  canceller(const canceller&) = delete;
  canceller& operator=(const canceller&) = delete;
  ~canceller() {
    if (subject_ != nullptr) *known_as_ = nullptr;
  }

  void operator()(asio::cancellation_type type) const {
    if (subject_ != nullptr && type != asio::cancellation_type::none)
      subject_->on_cancellation(type);
  }
  void forget() noexcept { subject_ = nullptr; }

 private:
  operation* subject_;
  canceller** known_as_;
};

/// Whether `handler` belongs on `executor`, and so can be called directly from there.
template <class Handler>
bool runs_on(const asio::any_io_executor& executor, const Handler& handler) noexcept {
  using own = asio::associated_executor_t<Handler, asio::any_io_executor>;
  if constexpr (!std::is_same_v<own, asio::any_io_executor>) {
    const own* target = executor_target<own>(executor);
    return target != nullptr && *target == asio::get_associated_executor(handler, executor);
  } else if constexpr (std::is_same_v<asio::associated_executor_t<Handler>, own>) {
    return asio::get_associated_executor(handler, executor) == executor;
  } else {
    return true;  // It names no executor.
  }
}

/// If it `Throws`, the handler takes an exception in place of the error.
template <class Operation, class Handler, bool Throws>
class with_handler final : public Operation {
 public:
  // Asio 1.22 ends the process if this throws under a coroutine. So when the heap has no memory,
  // the operation takes some of its engine's spare, if only to report that.
  template <class... Args>
  static void launch(Handler handler, std::chrono::nanoseconds limit, handle subject,
                     Args&&... args) {
    context& engine = subject.engine();
    const bool foreign = !runs_on(engine.executor, handler);
    void* place = nullptr;
    bool spare = false;
    try {
      place = custom_allocator || foreign ? allocator_of(handler).allocate(1)
                                          : engine.blocks.take(sizeof(with_handler));
    } catch (const std::bad_alloc&) {
      place = engine.spare.take(sizeof(with_handler), alignof(with_handler));
      spare = true;
    }
    auto* made = new (place)
        with_handler{std::move(handler), std::move(subject), std::forward<Args>(args)...};
    made->limit = limit;
    made->foreign = foreign;
    made->in_spare_memory = spare;
    if (spare && engine.spare.scarce()) made->lack_memory();
    made->connect(engine);
    made->start();
  }

  // As Asio's own operations do: a handler whose executor allows it runs here, on the loop's
  // thread.
  void deliver() override {
    if (!work_) return invoke();
    delivery owner{*this};
    const work held = *work_;  // The handler may free this operation before `dispatch` returns.
    if constexpr (asio::execution::is_executor<work>::value) {
      asio::dispatch(held, std::move(owner));
    } else {
      asio::dispatch(held.get_executor(), std::move(owner));
    }
  }

  void discard() noexcept override {
    const Handler handler = std::move(handler_);
    const handle keeps_the_cache = this->target;
    free(handler, keeps_the_cache.engine());
  }

 private:
  static constexpr bool custom_allocator =
      !std::is_same_v<asio::associated_allocator_t<Handler>, std::allocator<void>> ||
      alignof(Handler) > __STDCPP_DEFAULT_NEW_ALIGNMENT__;

  static auto allocator_of(const Handler& handler) {
    using traits = std::allocator_traits<asio::associated_allocator_t<Handler>>;
    return typename traits::template rebind_alloc<with_handler>{
        asio::get_associated_allocator(handler)};
  }

  template <class Executor>
  static auto tracked(const Executor& executor) {
    if constexpr (asio::execution::is_executor<Executor>::value) {
      return asio::prefer(executor, asio::execution::outstanding_work.tracked);
    } else {
      return asio::executor_work_guard<Executor>{executor};  // Such as `io_context::strand`.
    }
  }
  using work = decltype(tracked(
      std::declval<asio::associated_executor_t<Handler, asio::any_io_executor>>()));

  /// Owns the operation while it waits on its handler's executor, in the handler's memory.
  class delivery {
   public:
    using allocator_type = asio::associated_allocator_t<Handler>;

    explicit delivery(with_handler& ended) noexcept
        : allocator_{asio::get_associated_allocator(ended.handler_)}, unrun_{&ended} {}

    [[nodiscard]] allocator_type get_allocator() const noexcept { return allocator_; }
    void operator()() { unrun_.release()->invoke(); }

   private:
    struct discarder {
      void operator()(with_handler* unrun) const noexcept { unrun->on_undelivered(); }
    };

    [[no_unique_address]] allocator_type allocator_;
    std::unique_ptr<with_handler, discarder> unrun_;
  };

  template <class... Args>
  explicit with_handler(Handler handler, Args&&... args)
      : Operation{std::forward<Args>(args)...}, handler_{std::move(handler)} {}
  ~with_handler() {
    if (canceller_ != nullptr) canceller_->forget();
  }

  void lack_memory() noexcept { this->error = std::make_error_code(std::errc::not_enough_memory); }

  // Comes before the start, after which a foreign operation may end at any moment.
  void connect(const context& engine) {
    auto slot = asio::get_associated_cancellation_slot(handler_);
    try {
      if (slot.is_connected()) slot.template emplace<canceller>(*this, canceller_);
    } catch (const std::bad_alloc&) {
      lack_memory();
    }
    if (!this->foreign) return;
    try {
      work_.emplace(tracked(asio::get_associated_executor(handler_, engine.executor)));
    } catch (...) {
      discard();
      throw;
    }
  }

  // The operation goes first, so that the handler's next one can have its memory.
  void invoke() {
    context& engine = this->target.engine();
    const lease_ptr keeps_the_spare = this->in_spare_memory ? this->target.held : lease_ptr{};
    Handler handler = std::move(handler_);
    auto results = this->take_results();
    const std::error_code outcome = this->error;
    free(handler, engine);
    std::apply([&](auto&... each) { call(handler, outcome, std::move(each)...); }, results);
  }

  template <class... Results>
  static void call(Handler& handler, std::error_code outcome, Results&&... results) {
    if constexpr (!Throws) {
      std::move(handler)(outcome, std::forward<Results>(results)...);
    } else {
      std::move(handler)(outcome ? exception_for(outcome) : nullptr,
                         std::forward<Results>(results)...);
    }
  }

  void free(const Handler& handler, context& engine) noexcept {
    const bool cached = !custom_allocator && !this->foreign;
    const bool spare = this->in_spare_memory;
    this->~with_handler();
    if (spare) return engine.spare.give_back(this, sizeof(with_handler), alignof(with_handler));
    if (cached) return engine.blocks.give_back(this, sizeof(with_handler));
    allocator_of(handler).deallocate(this, 1);
  }

  Handler handler_;
  canceller* canceller_ = nullptr;
  std::optional<work> work_;
};

/// Holds an operation's arguments until its token starts it.
template <class Operation, bool Throws, class... Args>
struct initiation {
  using executor_type = asio::any_io_executor;
  [[nodiscard]] executor_type get_executor() const noexcept { return subject.engine().executor; }

  template <class Handler>
  void operator()(Handler&& handler, std::chrono::nanoseconds limit = operation::no_limit) && {
    std::apply(
        [&](Args&... each) {
          with_handler<Operation, std::decay_t<Handler>, Throws>::launch(
              std::forward<Handler>(handler), limit, std::move(subject), std::move(each)...);
        },
        args);
  }

  /// A deferred operation can be started more than once.
  template <class... Rest>
  void operator()(Rest&&... rest) const& {
    initiation{*this}(std::forward<Rest>(rest)...);
  }

  handle subject;
  std::tuple<Args...> args;
};

/// For a coroutine that wants errors thrown, weft makes the exception. Asio would drop the
/// coroutine, or end the process, if it had no memory for one.
template <class Token, class Signature>
struct signature_for : std::type_identity<Signature> {};
template <class Executor, class... Results>
struct signature_for<asio::use_awaitable_t<Executor>, void(std::error_code, Results...)>
    : std::type_identity<void(std::exception_ptr, Results...)> {};
template <class Token, class Signature>
struct signature_for<timeout_token<Token>, Signature> : signature_for<Token, Signature> {};

template <class Operation, class Token, class... Args>
auto initiate(Token&& token, handle subject, Args... args) {
  using signature = signature_for<std::decay_t<Token>, typename Operation::signature>::type;
  constexpr bool throws = !std::is_same_v<signature, typename Operation::signature>;
  return asio::async_initiate<Token, signature>(
      initiation<Operation, throws, Args...>{std::move(subject), {std::move(args)...}}, token);
}

}  // namespace weft::detail
