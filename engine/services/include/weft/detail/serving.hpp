// What joins a server's typed handlers to its compiled code.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

#include <asio/awaitable.hpp>

#include <weft/arrival.hpp>
#include <weft/custom_operation.hpp>
#include <weft/export.hpp>
#include <weft/packed.hpp>

namespace weft {

/// What a handler may know beside its request. Valid for as long as the handler runs.
struct call_context {
  peer source;  ///< On the channel of the calls.
  /// If the call has a body. It is thrown away if it is unread when the handler ends.
  std::optional<arrival> body;
};

namespace detail {

class dispatcher;
class served_peer;

/// What goes into one run of a handler, and what comes out.
struct invocation {
  call_context context;
  std::error_code bad_request;
  packed reply;

  /// The request, unpacked, takes this much memory for as long as its handler runs.
  void charge(std::size_t bytes) noexcept { *unpacked_bytes_of_peer += unpacked_bytes = bytes; }
  std::size_t unpacked_bytes = 0;
  std::size_t* unpacked_bytes_of_peer = nullptr;
};

class any_method {
 public:
  virtual ~any_method() = default;
  /// Passes on what the handler throws.
  virtual asio::awaitable<void> run(pack_reader request, invocation& call) = 0;
};

template <class Handler, class Request, class Reply>
concept handles_with_context =
    std::is_invocable_r_v<asio::awaitable<Reply>, Handler&, Request, call_context&>;

template <class Handler, class Request, class Reply>
concept handles = handles_with_context<Handler, Request, Reply> ||
                  std::is_invocable_r_v<asio::awaitable<Reply>, Handler&, Request>;

template <class Request, class Reply, class Handler>
class typed_method final : public any_method {
 public:
  typed_method(pack_mode mode, Handler handler) : mode_{mode}, handler_{std::move(handler)} {}

  // The request lives in this frame, so the handler may take it by reference.
  asio::awaitable<void> run(pack_reader request, invocation& call) override {
    auto unpacked = unpack_last<Request>(request, call.bad_request);
    if (call.bad_request) co_return;
    call.charge(request.bytes_charged());
    if constexpr (std::is_void_v<Reply>) {
      co_await start(unpacked, call.context);
      call.reply = packed::of(mode_);
    } else {
      const Reply reply = co_await start(unpacked, call.context);
      call.reply = packed::of(mode_, reply);
    }
  }

 private:
  asio::awaitable<Reply> start(Request& request, call_context& context) {
    if constexpr (handles_with_context<Handler, Request, Reply>) {
      return std::invoke(handler_, std::move(request), context);
    } else {
      return std::invoke(handler_, std::move(request));
    }
  }

  pack_mode mode_;
  Handler handler_;
};

class WEFT_EXPORT serve_operation : public custom_operation {
 public:
  serve_operation(origin subject, std::shared_ptr<dispatcher> server) noexcept
      : custom_operation{std::move(subject)}, server_{std::move(server)} {}

  void begin() final;
  [[nodiscard]] bool withdraw() final;
  [[nodiscard]] bool completes_after_shutdown() const noexcept final { return true; }
  void on_cancellation(asio::cancellation_type asked) final {
    if (allows_effects(asked)) cancel();
  }

 protected:
  ~serve_operation() = default;

 private:
  std::shared_ptr<dispatcher> server_;
  served_peer* served_ = nullptr;  // It completes this operation as it goes.
};

}  // namespace detail
}  // namespace weft
