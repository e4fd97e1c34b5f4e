// An engine with a thousand peers that have nothing to say.
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <optional>
#include <thread>

#include <asio/use_awaitable.hpp>

#include "cases.hpp"
#include "cli/window.hpp"
#include "common/child_process.hpp"
#include "common/pinning.hpp"
#include "race.hpp"

namespace weft::tool {
namespace {

using namespace std::chrono_literals;
using asio::use_awaitable;

constexpr std::size_t crowd_size = 1000;
// Two of the heartbeats at the default peer timeout.
constexpr std::chrono::duration<double> idle_time = 7500ms;

double resident_bytes(pid_t process) {
  double pages = 0;
  std::ifstream{fmt::format("/proc/{}/statm", process)} >> pages >> pages;
  return pages * getpagesize();
}

double processor_seconds(pid_t process) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw std::runtime_error{"a child process has ended"};
  }
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) * 1e-9);
}

// All dial at once, and tell how long that took. If `talkative`, each first has messages echoed.
asio::awaitable<void> be_crowd(const engine& home, std::string address, bool talkative,
                               child_process::teller tell) {
  std::vector<peer> peers(crowd_size);
  const auto began = std::chrono::steady_clock::now();
  co_await all_at_once(0, crowd_size, [&](std::size_t each, auto done) {
    home.async_connect(address, [&peers, each, done](std::error_code error, peer connected) {
      peers[each] = std::move(connected);
      done(error);
    });
  });
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  std::vector<std::byte> greeting(128 << 10);
  for (std::size_t sent = 0; talkative && sent < 8 * crowd_size; ++sent) {
    co_await peers[sent / 8].async_send(0, asio::buffer(greeting), use_awaitable);
    co_await peers[sent / 8].async_receive(0, asio::buffer(greeting), use_awaitable);
  }
  tell(fmt::format("{}", took.count()));
  co_await peers.front().async_wait_closed(use_awaitable);
}

// The crowd's process tells that it has begun, and then as `be_crowd`.
auto crowd_at(const std::string& address, bool talkative) {
  return [=](const child_process::teller& tell) {
    host crowd;
    tell(fmt::format("{}", resident_bytes(getpid())));
    crowd.run(be_crowd(crowd.engine, address, talkative, tell));
  };
}

asio::awaitable<void> echo_for_ever(const engine& home) {
  for (;;) {
    const message got = co_await home.async_receive(any_tag, use_awaitable);
    co_await got.source().async_send(0, asio::buffer(got.text()), use_awaitable);
  }
}

void time_idleness(const std::string& transport) {
  // Or the children would start with free heap that is resident already.
  static_cast<void>(malloc_trim(0));
  const child_process server{[&](const child_process::teller& tell) {
    pin_to_core(1);
    host listening;
    const listener port = listening.engine.listen(free_address(transport));
    tell(port.address());
    listening.run(echo_for_ever(listening.engine));
  }};
  const std::string address = server.hear();
  const double server_alone = resident_bytes(server.id());
  pin_to_core(0);
  const child_process crowd{crowd_at(address, true)};
  const double crowd_alone = std::stod(crowd.hear());
  const double connecting = std::stod(crowd.hear());
  report("connecting 1,000 peers at once", shown_time(connecting), "2 s", connecting < 2);

  std::this_thread::sleep_for(idle_time);
  const double server_before = processor_seconds(server.id());
  const double crowd_before = processor_seconds(crowd.id());
  std::this_thread::sleep_for(idle_time);
  const auto report_sides = [&](std::string_view what, std::string_view unit, double listening,
                                double dialling, double limit) {
    report(fmt::format("{}, after 1 MiB from each", what),
           fmt::format("{:.3g} listening, {:.3g} dialling", listening, dialling),
           fmt::format("under {} {}", limit, unit), std::max(listening, dialling) < limit);
  };
  report_sides("idle processor", "%",
               (processor_seconds(server.id()) - server_before) / idle_time.count() * 100,
               (processor_seconds(crowd.id()) - crowd_before) / idle_time.count() * 100, 1);
  report_sides("resident for each peer", "KiB",
               (resident_bytes(server.id()) - server_alone) / crowd_size / 1024,
               (resident_bytes(crowd.id()) - crowd_alone) / crowd_size / 1024, 64);
}

void time_one_among_many(const std::string& transport) {
  constexpr std::array names{"8 B ping-pong", "16 KiB stream"};
  std::array<std::array<double, 2>, 2> fastest{{{1, 1}, {1, 1}}};
  for (std::size_t turn = 0; turn < 6; ++turn) {
    const bool crowded = turn % 2 == 1;
    std::optional<child_process> crowd;
    const auto gather = [&](const std::string& address) {
      if (!crowded) return;
      crowd.emplace(crowd_at(address, false));
      for (int told = 0; told < 2; ++told) static_cast<void>(crowd->hear());
    };
    const auto seconds =
        race(transport, {trial_of(workload::pingpong, 8), trial_of(workload::stream, 16 << 10)},
             {.on_listening = gather});
    std::ranges::transform(fastest.at(turn % 2), seconds, fastest.at(turn % 2).begin(),
                           std::ranges::min);
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    report_beside(fmt::format("{} among 1,000, beside alone", names.at(index)),
                  fastest[1].at(index), fastest[0].at(index), 1.3);
  }
}

}  // namespace

void time_crowd(const std::string& transport) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);

  time_idleness(transport);
  time_one_among_many(transport);
}

}  // namespace weft::tool
