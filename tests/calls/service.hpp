// A server with a few methods, and calls to it as plain functions.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>

#include "support/engine_test.hpp"

namespace weft::test {

using text_method = method<std::string, std::string>;
inline constexpr text_method echo{1};
inline constexpr text_method hang{2};      ///< Until it is cancelled.
inline constexpr text_method fail{3};      ///< Throws its request.
inline constexpr text_method upload{4};    ///< Replies with its body, if asked to "read" it.
inline constexpr text_method download{5};  ///< Replies with a mebibyte.

struct pending_call : pending {
  std::shared_ptr<std::string> text = std::make_shared<std::string>();  ///< Reply or failure.
};

inline pending_call call(const caller& by, text_method called, const std::string& request,
                         std::optional<asio::const_buffer> body = {}, limit within = forever) {
  pending_call made;
  auto on_done = [made](std::error_code error, std::string reply) {
    if (!error) *made.text = std::move(reply);
    made.completion()(error);
  };
  by.async_call(called, request, {body, made.text.get()},
                timeout(within, asio::bind_cancellation_slot(made->signal.slot(), on_done)));
  return made;
}

struct handler_counts {
  int started = 0;
  int cancelled = 0;
};

struct service : handler_counts, two_engines {
  explicit service(const call_server_options& limits = {}, const options& both = {})
      : two_engines{both}, server{limits} {
    using reply = asio::awaitable<std::string>;
    server.handle(echo, [](std::string text) -> reply { co_return text; });
    server.handle(hang, [this](std::string /*unused*/) -> reply {
      ++started;
      asio::steady_timer never{io, 1h};
      std::error_code error;
      co_await never.async_wait(asio::redirect_error(asio::use_awaitable, error));
      ++cancelled;
      co_return "too late";
    });
    server.handle(fail, [](const std::string& text) -> reply {
      if (!text.empty()) throw std::runtime_error{text};
      co_return text;
    });
    server.handle(upload, [](std::string wish, call_context& context) -> reply {
      if (wish != "read") co_return std::to_string(context.body->size());
      const message body = co_await context.body->async_read(asio::use_awaitable);
      co_return std::string{body.text()};
    });
    server.handle(download, [this](std::string /*unused*/) -> reply {
      ++started;
      co_return std::string(mib, 'd');
    });
    server.async_serve(b, serving.completion());
  }

  std::string reply_to(const pending_call& made) {
    finish(made);
    return *made.text;
  }

  /// The near end of another connection to the same server.
  peer another_client() {
    peer made = finish(connect(*near, port.address()))->connected;
    server.async_serve(finish(accept(port))->connected, pending{}.completion());
    return made;
  }

  call_server server;
  pending serving;
  caller client{a};
};

}  // namespace weft::test
