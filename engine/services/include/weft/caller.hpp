#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/call_error.hpp>
#include <weft/detail/calling.hpp>
#include <weft/export.hpp>
#include <weft/method.hpp>

namespace weft {

/// Makes calls to the `call_server` of one peer, any number at a time.
///
/// A cheap, copyable handle, which holds the peer open as a `peer` does and may be destroyed on any
/// thread. Its pending calls go on without it. Callers made for the same peer and channel are the
/// same caller.
class WEFT_EXPORT caller {
 public:
  using executor_type = asio::any_io_executor;

  caller() noexcept = default;
  explicit caller(const peer& server) : caller{server, default_call_channel} {}
  /// Nothing but calls may use the channel. Throws as `peer::channel` does.
  caller(const peer& server, std::size_t channel);

  /// Packs `request` before it returns, so the request need not outlive the call. Completes with
  /// `(error_code, Reply)`, or with `(error_code)` if the reply is `void`. Nothing is ever retried:
  /// `outcome_of` tells from the error whether the handler may have run.
  ///
  /// Cancelling gives `operation_aborted` if the request has not left. Otherwise it gives
  /// `call_errc::cancelled` and cancels the handler. It waits only for a large request, body or
  /// reply that is already moving, and a reply that is moving is still delivered. `total`
  /// cancellation has an effect only until the request leaves, and only if the completion handler
  /// runs on the engine's executor.
  template <class Request, class Reply, class Token>
  auto async_call(method<Request, Reply> called, const std::type_identity_t<Request>& request,
                  Token&& token) const {
    return async_call(called, request, call_extras{}, std::forward<Token>(token));
  }

  /// The same, with a body or a place for the server's text.
  template <class Request, class Reply, class Token>
  auto async_call(method<Request, Reply> called, const std::type_identity_t<Request>& request,
                  const call_extras& extras, Token&& token) const {
    return async_start<detail::typed_call<Reply>>(server_, std::forward<Token>(token), channel_,
                                                  packed::of(called.mode, called.id, request),
                                                  extras);
  }

  /// On the channel of the calls.
  [[nodiscard]] const peer& server() const noexcept { return server_; }
  [[nodiscard]] executor_type get_executor() const { return server_.get_executor(); }

 private:
  peer server_;
  std::shared_ptr<detail::call_channel> channel_;
};

}  // namespace weft
