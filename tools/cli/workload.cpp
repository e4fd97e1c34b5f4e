#include "workload.hpp"

#include <array>
#include <chrono>
#include <stdexcept>
#include <utility>

#include <asio/co_spawn.hpp>
#include <asio/use_awaitable.hpp>

#include "window.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

using echoed = std::vector<std::byte>;
constexpr method<echoed, echoed> echo{1};

constexpr std::uint64_t data_tag = 1;

}  // namespace

std::string_view name_of(workload kind) noexcept {
  constexpr std::array names{"pingpong", "stream", "stream", "call", "read", "write", "alltoall"};
  return names.at(static_cast<std::size_t>(kind));
}

void handle_echo(call_server& server) {
  server.handle(echo, [](echoed request) -> asio::awaitable<echoed> { co_return request; });
}

worker::worker(peer other, workload kind, std::size_t size, std::uint64_t in_flight)
    : other_{std::move(other)},
      kind_{kind},
      size_{size},
      slots_{kind == workload::call       ? 0
             : kind == workload::pingpong ? 1
                                          : window_for(size)},
      in_flight_{in_flight},
      out_{allocate_pages(size * slots_)},
      in_{allocate_pages(size * slots_)} {}

asio::awaitable<void> worker::lead(std::uint64_t rounds, histogram& latencies) {
  serial_ = rounds << 32U;
  if (kind_ == workload::call) return make_calls(rounds, latencies);
  return kind_ == workload::pingpong ? ping(rounds, latencies) : send_stream(rounds);
}

asio::awaitable<void> worker::follow(std::uint64_t rounds) {
  serial_ = rounds << 32U;
  if (kind_ == workload::call) return await_last_call();
  return kind_ == workload::pingpong ? pong(rounds) : receive_stream(rounds);
}

void worker::check_size(std::size_t received) const {
  if (received != size_) throw std::runtime_error{"a message arrived with the wrong size"};
}

// The clock is read while the message is on its way, so reading it delays nothing.
asio::awaitable<void> worker::ping(std::uint64_t rounds, histogram& latencies) {
  std::chrono::steady_clock::time_point last_sent;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    stamp(slot(out_, 0), ++serial_);
    co_await other_.async_send(data_tag, slot(out_, 0), use_awaitable);
    const auto sent = std::chrono::steady_clock::now();
    if (round > 0) latencies.add((sent - last_sent) / 2);
    last_sent = sent;
    check_size((co_await other_.async_receive(data_tag, slot(in_, 0), use_awaitable)).size);
    check(slot(in_, 0), serial_);
  }
}

asio::awaitable<void> worker::pong(std::uint64_t rounds) {
  for (std::uint64_t round = 0; round < rounds; ++round) {
    check_size((co_await other_.async_receive(data_tag, slot(in_, 0), use_awaitable)).size);
    check(slot(in_, 0), ++serial_);
    stamp(slot(out_, 0), serial_);
    co_await other_.async_send(data_tag, slot(out_, 0), use_awaitable);
  }
}

asio::awaitable<void> worker::make_calls(std::uint64_t rounds, histogram& latencies) {
  co_await all_at_once<std::exception_ptr>(0, in_flight_, [&](std::size_t /*each*/, auto handler) {
    asio::co_spawn(other_.get_executor(), call_in_turn(rounds, latencies), std::move(handler));
  });
  co_await other_.async_send(data_tag, asio::const_buffer{}, use_awaitable);
}

asio::awaitable<void> worker::call_in_turn(std::uint64_t rounds, histogram& latencies) {
  const caller server{other_};
  echoed request(size_);
  auto started = std::chrono::steady_clock::now();
  for (std::uint64_t round = 0; round < rounds; ++round) {
    const std::uint64_t serial = ++serial_;
    stamp(asio::buffer(request), serial);
    const echoed reply = co_await server.async_call(echo, request, use_awaitable);
    check_size(reply.size());
    check(asio::buffer(reply), serial);
    const auto now = std::chrono::steady_clock::now();
    latencies.add(now - std::exchange(started, now));
  }
}

// The calls themselves go to the server's handler.
asio::awaitable<void> worker::await_last_call() {
  co_await other_.async_receive(data_tag, asio::mutable_buffer{}, use_awaitable);
}

void worker::stamp_window() {
  const std::uint64_t first = serial_ + 1;
  const window all = window_of(out_);
  for (std::size_t index = 0; index < all.slots; ++index) stamp(all[index], first + index);
  serial_ += all.slots;
}

void worker::check_window() {
  const std::uint64_t first = serial_ + 1;
  const window all = window_of(in_);
  for (std::size_t index = 0; index < all.slots; ++index) check(all[index], first + index);
  serial_ += all.slots;
}

asio::awaitable<void> worker::send_stream(std::uint64_t rounds) {
  std::vector<outgoing> batch;
  for (std::size_t index = 0; index < slots_; ++index)
    batch.push_back({data_tag, slot(out_, index)});
  for (std::uint64_t round = 0; round < rounds; ++round) {
    stamp_window();
    if (kind_ == workload::stream) {
      co_await other_.async_send_all(batch, use_awaitable);
    } else {
      for (const outgoing& each : batch)
        co_await other_.async_send(each.tag, each.data, use_awaitable);
    }
  }
}

asio::awaitable<void> worker::receive_stream(std::uint64_t rounds) {
  std::vector<incoming> batch;
  for (std::size_t index = 0; index < slots_; ++index)
    batch.push_back({data_tag, slot(in_, index)});
  for (std::uint64_t round = 0; round < rounds; ++round) {
    if (kind_ == workload::stream) {
      co_await other_.async_receive_all(batch, use_awaitable);
    } else {
      for (const incoming& each : batch)
        co_await other_.async_receive(each.wanted, each.space, use_awaitable);
    }
    check_window();
  }
}

}  // namespace weft::tool
