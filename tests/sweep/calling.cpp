#include "calling.hpp"

#include <stdexcept>
#include <string>

#include <asio/use_awaitable.hpp>
#include <fmt/format.h>

namespace weft::sweep {
namespace {

// The request is the call's number, from which its body and its reply follow.
using numbered_method = method<std::uint64_t, test::bytes>;
constexpr std::size_t body_size = 300 * kib;
constexpr std::size_t reply_size = 200;

numbered_method method_of(call_style style) { return {static_cast<std::uint32_t>(style) + 1}; }

asio::awaitable<test::bytes> answer_call(scene& at, call_style style, std::uint64_t number,
                                         call_context& call) {
  if (number >= at.handler_runs.size() || ++at.handler_runs[number] > 1) {
    breach(ending::wrong_result, "a handler ran twice, or for a call that nobody made");
  }
  if (style == call_style::with_body) {
    if (!call.body) breach(ending::wrong_result, "a call lost its body");
    const message body = co_await call.body->async_read(asio::use_awaitable);
    if (body.size() != body_size || !test::holds(body.bytes(), number)) {
      breach(ending::wrong_result, "a call's body is damaged");
    }
  } else if (style == call_style::cancelled) {
    for (client& each : at.clients) {
      if (each.accepted == call.source) each.doomed_call->cancel_wanted = true;
    }
    co_await call.source.channel(second_channel).async_receive(unsent_tag, asio::use_awaitable);
  }
  const sheltered own_work;
  if (style == call_style::throwing) throw std::runtime_error{"the handler throws on purpose"};
  co_return test::pattern(reply_size, number);
}

void check_reply(scene& at, call_style style, std::uint64_t number, std::error_code error,
                 const test::bytes& reply) {
  const bool replies = style == call_style::small || style == call_style::with_body;
  if (!error && (!replies || reply != test::pattern(reply_size, number))) {
    breach(ending::wrong_result, "a call succeeded with a wrong reply");
  }
  // Counting a run here makes one that starts later a breach too.
  const call_outcome outcome = outcome_of(error);
  if ((outcome == call_outcome::never_sent || outcome == call_outcome::refused) &&
      at.handler_runs[number]++ != 0) {
    breach(ending::wrong_result, "a handler ran, although its call said: " + error.message());
  }
}

}  // namespace

void open_service(scene& at) {
  at.run.insist("call_server", [&] { at.service.emplace(); });
  using enum call_style;
  for (const call_style style : {small, with_body, throwing, cancelled}) {
    at.run.insist("handle", [&] {
      at.service->handle(method_of(style), [&at, style](std::uint64_t number, call_context& call) {
        return answer_call(at, style, number, call);
      });
    });
  }
}

void serve_client(scene& at, client& served) {
  at.run.begin("serve", &served, {.background = true}, [&at, &served](attempt& serve) {
    const exposed call;
    at.service->async_serve(served.accepted, serve.handler());
  });
  at.run.insist("caller", [&] { served.calls = caller{served.dialled}; });
}

void make_call(scene& at, client& from, call_style style) {
  step_rules rules{.cancellable = style == call_style::cancelled, .stubborn = true};
  rules.expected = [style](std::error_code error) {
    return (style == call_style::throwing && error == call_errc::handler_failed) ||
           (style == call_style::cancelled && error == call_errc::cancelled);
  };
  step& made = at.run.begin("call", &from, std::move(rules), [&at, &from, style](attempt& one) {
    const std::uint64_t number = at.handler_runs.size();
    at.handler_runs.push_back(0);
    call_extras extras;
    if (style == call_style::with_body) {
      const std::span body = at.space(body_size);
      test::fill(body, number);
      extras.body = asio::buffer(body.data(), body.size());
    }
    const auto then = [&at, style, number](std::error_code error, const test::bytes& reply) {
      check_reply(at, style, number, error, reply);
    };
    const exposed call;
    from.calls.async_call(method_of(style), number, extras, one.handler(then));
  });
  if (style == call_style::cancelled) from.doomed_call = &made;
}

}  // namespace weft::sweep
