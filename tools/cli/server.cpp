#include "server.hpp"

#include <csignal>
#include <optional>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/redirect_error.hpp>
#include <asio/signal_set.hpp>
#include <asio/use_awaitable.hpp>
#include <fmt/format.h>

#include "batch.hpp"
#include "console.hpp"
#include "loan.hpp"
#include "stats.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

asio::awaitable<void> serve_batches(engine& running, peer client) try {
  std::optional<loan> lent;
  std::optional<worker> work;
  for (;;) {
    const auto request =
        decoded<batch_request>(co_await client.async_receive(batch_tag, use_awaitable));
    if (request.kind > workload::write || request.size > largest_message_bytes) {
      throw std::runtime_error{"it asked for work that this server does not know"};
    }
    const std::uint64_t before = client.counters().retransmits;
    if (const auto direction = access_of(request.kind)) {
      if (!lent || !lent->is_for(*direction, request.size, request.extent_bytes)) {
        lent.emplace(running, client, *direction, request.size, request.extent_bytes);
      }
      co_await lent->lend(request.rounds);
    } else {
      if (!work || !work->does(request.kind, request.size))
        work.emplace(client, request.kind, request.size);
      co_await work->follow(request.rounds);
    }
    const auto result = serial::encoded(batch_result{client.counters().retransmits - before});
    co_await client.async_send(batch_tag, asio::buffer(result), use_awaitable);
  }
} catch (const std::system_error& ended) {
  if (ended.code() != asio::error::eof && ended.code() != asio::error::operation_aborted) {
    complain(fmt::format("a client failed: {}", ended.code().message()));
  }
} catch (const std::exception& failure) {
  complain(fmt::format("a client failed: {}", failure.what()));
}

asio::awaitable<void> serve_client(engine& running, peer client, call_server calls,
                                   const settings& chosen) {
  calls.async_serve(client, asio::detached);
  co_await serve_batches(running, client);
  client.async_close(asio::detached);  // Serving its calls would hold a failed client open.
  print_stats(chosen, client.counters());
}

asio::awaitable<void> accept_clients(engine& running, listener at, clients served,
                                     const settings& chosen) {
  call_server calls{{.request_limit_bytes = largest_message_bytes}};
  handle_echo(calls);
  do {
    peer client = co_await at.async_accept(use_awaitable);
    asio::co_spawn(at.get_executor(), serve_client(running, std::move(client), calls, chosen),
                   asio::detached);
  } while (served == clients::any_number);
}

}  // namespace

void serve(const std::string& address, const settings& chosen, clients served,
           const std::function<void(const std::string&)>& announce) {
  asio::io_context io{1};
  engine running{io.get_executor(), chosen.engine};
  asio::signal_set stop{io};
  if (served == clients::any_number) {
    stop.add(SIGINT);
    stop.add(SIGTERM);
    stop.async_wait([&](std::error_code /*never*/, int /*signal*/) {
      print_stats(chosen, running.counters());
      const engine stopped = std::move(running);  // Late batches find an empty handle.
      stop.clear();  // A second signal ends the process without waiting for the peers.
    });
  }

  listener at = running.listen(address);
  announce(at.address());
  asio::co_spawn(io, accept_clients(running, std::move(at), served, chosen), asio::detached);
  io.run();
}

}  // namespace weft::tool
