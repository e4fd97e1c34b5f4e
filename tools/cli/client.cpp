#include "client.hpp"

#include <chrono>
#include <exception>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/redirect_error.hpp>
#include <asio/use_awaitable.hpp>
#include <fmt/format.h>

#include "batch.hpp"
#include "common/longer_batch.hpp"
#include "loan.hpp"
#include "report.hpp"
#include "stats.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

// Runs batches of growing length, until one lasts long enough to count.
asio::awaitable<measurement> measure_size(engine& running, peer server, const settings& chosen,
                                          std::size_t size) {
  std::optional<worker> work;
  std::optional<loan> borrowed;
  if (const auto direction = access_of(chosen.kind)) {
    borrowed.emplace(running, server, *direction, size, chosen.extent_bytes);
  } else {
    work.emplace(server, chosen.kind, size, chosen.in_flight);
  }
  const std::uint64_t messages_per_round = work ? work->messages_per_round() : borrowed->window();
  for (std::uint64_t rounds = 4;;) {
    measurement result{.size = size, .messages = rounds * messages_per_round};
    const auto request =
        serial::encoded(batch_request{chosen.kind, size, chosen.extent_bytes, rounds});
    co_await server.async_send(batch_tag, asio::buffer(request), use_awaitable);
    if (borrowed) co_await borrowed->await_grant();

    const std::uint64_t retransmits_before = server.counters().retransmits;
    const auto start = std::chrono::steady_clock::now();
    if (work) co_await work->lead(rounds, result.latencies);
    if (borrowed) co_await borrowed->borrow(rounds);
    const auto theirs =
        decoded<batch_result>(co_await server.async_receive(batch_tag, use_awaitable));
    result.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    result.retransmits = server.counters().retransmits - retransmits_before + theirs.retransmits;

    if (result.seconds >= chosen.seconds) co_return result;
    rounds = longer_batch(rounds, result.seconds, chosen.seconds);
  }
}

asio::awaitable<void> sweep(engine& running, const std::string& address, const settings& chosen) {
  std::error_code error;
  const peer server = co_await running.async_connect(address, redirect_error(use_awaitable, error));
  if (error) throw std::system_error{error, fmt::format("{:?}", address)};

  print_heading(chosen);
  for (const std::size_t size : chosen.sizes) {
    print_row(chosen, co_await measure_size(running, server, chosen, size));
  }
  print_stats(chosen, server.counters());
  print_stats(chosen, running.counters());
  co_await server.async_close(use_awaitable);
}

}  // namespace

void measure(const std::string& address, const settings& chosen) {
  asio::io_context io{1};
  engine running{io.get_executor(), chosen.engine};
  asio::co_spawn(io, sweep(running, address, chosen), [](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  });
  io.run();
}

}  // namespace weft::tool
