#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <weft/call_error.hpp>
#include <weft/detail/serving.hpp>
#include <weft/export.hpp>
#include <weft/method.hpp>

namespace weft {

struct call_server_options {
  /// Nothing but calls may use it.
  std::size_t channel = default_call_channel;

  /// How many handlers run at a time. Peers that have calls waiting take turns.
  std::size_t running_limit = 1024;
  /// How many of one peer's calls are running, or have a reply that it has not made room for.
  std::size_t peer_running_limit = 64;

  /// A larger packed request is refused before it moves. A body does not count.
  std::size_t request_limit_bytes = 16 << 20;
  /// A request that would take more memory once it is unpacked is refused too. And while one peer's
  /// running calls hold this much in all, its others wait.
  std::size_t unpacked_limit_bytes = 128 << 20;
};

/// Runs a coroutine for each call from the peers that it serves, which must all have the same
/// executor. Use it on that executor.
///
/// A copyable handle. Its handlers live until it is gone and every `async_serve` has completed.
class WEFT_EXPORT call_server {
 public:
  call_server() : call_server{call_server_options{}} {}
  /// Throws `std::invalid_argument` for a senseless option, by name.
  explicit call_server(const call_server_options& chosen);

  /// `handler` takes `(Request)` or `(Request, call_context&)`, and returns
  /// `asio::awaitable<Reply>`. Throws `std::invalid_argument` if the id has a handler already.
  template <class Request, class Reply, detail::handles<Request, Reply> Handler>
  void handle(method<Request, Reply> served, Handler handler) {
    add(served.id, std::make_unique<detail::typed_method<Request, Reply, Handler>>(
                       served.mode, std::move(handler)));
  }

  /// Answers the calls of `client` until it ends, and then cancels its handlers. Completes with
  /// `(error_code)` once they have all returned: with success if either side closed the peer.
  ///
  /// Cancelling does the same and leaves the peer open. Its unanswered calls fail with
  /// `call_errc::not_served` or `call_errc::interrupted`, so `total` cancellation has no effect.
  template <class Token>
  auto async_serve(const peer& client, Token&& token) const {
    return async_start<detail::serve_operation>(on_its_channel(client), std::forward<Token>(token),
                                                dispatcher_);
  }

 private:
  void add(std::uint32_t id, std::unique_ptr<detail::any_method> served);
  [[nodiscard]] peer on_its_channel(const peer& client) const;
  /// Throws `std::logic_error` if this has been moved from.
  [[nodiscard]] detail::dispatcher& checked() const;

  std::shared_ptr<detail::dispatcher> dispatcher_;
};

}  // namespace weft
