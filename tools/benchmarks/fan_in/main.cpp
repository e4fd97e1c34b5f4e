// Times one receiver, on core 1, under floods from ever more sending processes, all on core 0.
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <ranges>
#include <unordered_map>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>
#include <fmt/format.h>

#include <weft/weft.hpp>

namespace {

using namespace std::chrono_literals;
using asio::use_awaitable;
using tally = std::unordered_map<weft::peer, std::size_t>;

constexpr std::size_t message_bytes = 16 << 10;

void pin_to(unsigned core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

asio::awaitable<void> flood(const weft::engine& engine, std::string address) {
  const weft::peer receiver = co_await engine.async_connect(address, use_awaitable);
  const std::vector<std::byte> data(message_bytes);
  for (;;) co_await receiver.async_send(0, asio::buffer(data), use_awaitable);
}

asio::awaitable<void> count(const weft::engine& engine, tally& received) {
  std::vector<std::byte> space(message_bytes);
  for (;;) {
    const weft::receipt got = co_await engine.async_receive(0, asio::buffer(space), use_awaitable);
    received[got.source] += got.size;
  }
}

pid_t start_sender(const std::string& address) {
  const pid_t id = fork();
  if (id < 0) throw std::system_error{errno, std::system_category(), "fork"};
  if (id > 0) return id;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pin_to(0);
  asio::io_context io{1};
  const weft::engine engine{io.get_executor()};
  asio::co_spawn(io, flood(engine, address), asio::detached);
  io.run_for(30s);
  std::_Exit(0);
}

void measure(const char* address, std::size_t senders) {
  asio::io_context io{1};
  weft::engine engine{io.get_executor()};
  const weft::listener listener = engine.listen(address);
  std::vector<pid_t> started(senders);
  for (pid_t& each : started) each = start_sender(listener.address());

  tally received;
  asio::co_spawn(io, count(engine, received), asio::detached);
  for (int waits = 0; waits < 50 && received.size() < senders; ++waits) io.run_for(200ms);
  for (std::size_t& each : std::views::values(received)) each = 0;
  io.run_for(1s);
  for (const pid_t each : started) kill(each, SIGKILL);
  for (const pid_t each : started) waitpid(each, nullptr, 0);

  double total = 0;
  std::size_t least = received.size() < senders ? 0 : SIZE_MAX;
  for (const std::size_t each : std::views::values(received)) {
    total += static_cast<double>(each);
    least = std::min(least, each);
  }
  fmt::print("{:.3} {:>3} senders {:>7.3f} GB/s; the slowest got {:>3.0f}% of an equal share\n",
             address, senders, total / 1e9, 100 * static_cast<double>(least * senders) / total);
}

}  // namespace

int main() {
  pin_to(1);
  for (const char* address : {"shm://", "tcp://127.0.0.1:0", "udp://127.0.0.1:0"}) {
    for (const std::size_t senders : {1U, 8U, 64U}) measure(address, senders);
  }
}
