// One rank of the jobs in launcher_test.py. It joins, greets every rank, and prints a line with the
// transport to each, or with how it failed. Arguments are KEY=VALUE.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>
#include <asio/this_coro.hpp>
#include <asio/use_awaitable.hpp>
#include <fmt/format.h>

#include <weft/weft.hpp>

namespace {

using asio::use_awaitable;
using namespace std::chrono_literals;
using arguments = std::map<std::string, std::string>;

void say(const std::string& line) {
  fmt::print("{}\n", line);
  static_cast<void>(std::fflush(stdout));
}

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error{what};
}

std::string kind_of(std::error_code error) {
  if (error == asio::error::operation_aborted) return "aborted";
  constexpr std::array names{"bad_option",  "pmix_missing", "launcher_failed", "rank_failed",
                             "unreachable", "timed_out",    "out_of_step"};
  require(error.default_error_condition().category() == weft::join_category(), "a strange error");
  return names.at(static_cast<std::size_t>(error.default_error_condition().value() - 1));
}

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> all;
  for (int number = 1; number < 32; ++number) {
    struct sigaction now{};
    sigaction(number, nullptr, &now);
    all.push_back(now.sa_handler);
  }
  return all;
}

bool other_threads_block_sigterm() {
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    if (task.path().filename() == std::to_string(getpid())) continue;
    std::ifstream status{task.path() / "status"};
    for (std::string line; std::getline(status, line);) {
      if (!line.starts_with("SigBlk:")) continue;
      if ((std::stoull(line.substr(7), nullptr, 16) >> (SIGTERM - 1) & 1U) == 0) return false;
    }
  }
  return true;
}

bool is_loaded(const char* library) { return dlopen(library, RTLD_NOW | RTLD_NOLOAD) != nullptr; }

template <class... Args>
void call_mpi(const char* name, Args... args) {
  void* mpi = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  require(mpi != nullptr, "Open MPI's library is missing");
  require(reinterpret_cast<int (*)(Args...)>(dlsym(mpi, name))(args...) == 0, name);
}

void start_mpi() { call_mpi<int*, char***>("MPI_Init", nullptr, nullptr); }

// The large message needs its receive to be pending.
asio::awaitable<void> greet(const weft::job& job) {
  const std::vector<std::size_t> mine(50'000, job.rank());
  for (const weft::peer& each : job.peers()) {
    each.async_send_value(1, mine, [](std::error_code error) { require(!error, "a send failed"); });
  }
  for (std::size_t rank = 0; rank < job.size(); ++rank) {
    const auto theirs =
        co_await job[rank].async_receive_value<std::vector<std::size_t>>(1, use_awaitable);
    require(theirs == std::vector<std::size_t>(mine.size(), rank), "a peer is of another rank");
  }
  for (const weft::peer& each : job.peers()) co_await each.async_send_value(2, 0, use_awaitable);
  for (const weft::peer& each : job.peers()) co_await each.async_receive(2, use_awaitable);
}

asio::awaitable<void> join_once(weft::engine& engine, arguments& given) {
  weft::join_options chosen;
  if (given.contains("transport")) chosen.transport = given["transport"];
  if (given.contains("timeout")) chosen.timeout = std::chrono::seconds{std::stoi(given["timeout"])};
  chosen.interface = given["interface"];
  chosen.use_ring = !given.contains("no_ring");
  const std::chrono::nanoseconds limit = given.contains("cancel") ? 100ms : 1h;

  std::error_code error;
  const weft::job job = co_await weft::async_join(
      engine, chosen, weft::timeout(limit, asio::redirect_error(use_awaitable, error)));
  if (error) co_return say(fmt::format("{}: {}", kind_of(error), error.message()));

  co_await greet(job);
  std::string line = fmt::format("{} of {}:", job.rank(), job.size());
  for (std::size_t rank = 0; rank < job.size(); ++rank) line += " " + job.transport_to(rank);
  say(line);
}

asio::awaitable<void> join_with_the_budget_spent(weft::engine& engine, arguments& given) {
  weft::engine other{co_await asio::this_coro::executor};
  const weft::listener port = other.listen("shm://");
  const weft::peer only_one = co_await engine.async_connect(port.address(), use_awaitable);
  co_await join_once(engine, given);
}

// For a job that never becomes whole.
void join_and_emit(const weft::engine& engine, asio::cancellation_signal& signal, bool terminal) {
  using type = asio::cancellation_type;
  weft::async_join(engine, {.timeout = 1s},
                   asio::bind_cancellation_slot(
                       signal.slot(), [](std::error_code error, const weft::job& /*none*/) {
                         say(kind_of(error));
                       }));
  signal.emit(terminal ? type::terminal : type::partial | type::total);
}

asio::awaitable<void> play(weft::engine& engine, arguments& given) {
  if (given.contains("full")) co_return co_await join_with_the_budget_spent(engine, given);
  co_await join_once(engine, given);
  if (given.contains("twice")) co_await join_once(engine, given);
}

// With the same engine secret as the ranks, as any other program of this user might have. It holds
// this rank up meanwhile, so the rank that it dials is still listening.
void dial_as_a_stranger(const std::string& secret, std::string_view log_line) {
  asio::io_context io{1};
  const weft::engine stranger{io.get_executor(), {.secret = secret}};
  stranger.async_connect(log_line.substr(log_line.rfind(' ') + 1), [](std::error_code error,
                                                                      const weft::peer& /*none*/) {
    say(error == weft::errc::authentication_failed ? "the stranger was refused"
                                                   : "the stranger got: " + error.message());
  });
  io.run();
}

void run(arguments& given) {
  asio::io_context io{1};
  weft::options chosen;
  chosen.secret = given["secret"];
  if (given.contains("full")) chosen.receive_budget_bytes = 512 << 10;
  chosen.log = [&](std::string_view line) {
    if (!line.contains(" connected, ")) return;
    if (given["die"] == "connecting") static_cast<void>(raise(SIGKILL));
    if (given.erase("stranger") > 0) dial_as_a_stranger(given["secret"], line);
  };
  weft::engine engine{io.get_executor(), chosen};
  asio::cancellation_signal signal;
  if (given.contains("emit")) {
    join_and_emit(engine, signal, given["emit"] == "terminal");
  } else {
    asio::co_spawn(io, play(engine, given), [](const std::exception_ptr& failure) {
      if (failure) std::rethrow_exception(failure);
    });
  }

  // Both need the loop to run while the join waits for a rank that never comes.
  asio::steady_timer timer{io, 200ms};
  if (given["die"] == "exchanging") {
    timer.async_wait([](std::error_code /*never*/) { static_cast<void>(raise(SIGKILL)); });
  }
  if (given.contains("stop")) timer.async_wait([&](std::error_code /*never*/) { io.stop(); });
  io.run();
}

}  // namespace

int main(int argc, char** argv) try {
  arguments given;
  for (const std::string each : std::span{argv + 1, argv + argc}) {
    given[each.substr(0, each.find('='))] = each.substr(each.find('=') + 1);
  }
  if (given["die"] == "before") static_cast<void>(raise(SIGKILL));
  if (given["mpi"] == "before") start_mpi();

  const auto handlers = signal_handlers();
  require(given["mpi"] == "before" || !is_loaded("libpmix.so.2"), "PMIx was loaded unasked");
  run(given);
  require(handlers == signal_handlers(), "a signal handler has changed");

  if (given.contains("guest")) {
    require(other_threads_block_sigterm(), "a thread could take the application's signal");
    require(!is_loaded("libfabric.so.1"), "libfabric was loaded for a job on one host");
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the child's exit must leave PMIx alone
    if (fork() == 0) std::exit(0);
    wait(nullptr);
  }
  if (given["mpi"] == "after") start_mpi();
  if (!given["mpi"].empty()) call_mpi("MPI_Finalize");
} catch (const std::exception& failure) {
  say(fmt::format("broken: {}", failure.what()));
  return 1;
}
