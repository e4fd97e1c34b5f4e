#include "trial.hpp"

#include <csignal>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iterator>
#include <thread>

#include <fmt/format.h>

#include <weft/info.hpp>

#include "allocator.hpp"
#include "blame.hpp"
#include "exchange.hpp"
#include "system_calls.hpp"

namespace weft::sweep {
namespace {

// libfabric 1.17 leaks a block of this size for each TCP connection.
constexpr std::size_t known_leak_size = 24;

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
}

// On a thread of its own, whose end frees what weft and Asio keep for each thread.
ending exchange_on_thread(std::string_view transport) {
  ending end = ending::crash;
  std::thread{[&] { end = run_exchange(transport); }}.join();
  return end;
}

void on_segfault(int number) {
  if (malloc_failed_under(libfabric_caller())) {
    breach(ending::libfabric_crashed, "libfabric crashed after its own allocation failed");
  }
  (void)std::signal(number, SIG_DFL);  // The instruction runs again.
}

// True if libfabric has leaked by its own fault.
bool check_blocks() {
  bool excused = false;
  std::size_t count = 0;
  std::string sizes;
  for (const live_block& each : live_blocks()) {
    if (each.from_c && each.size == known_leak_size) continue;
    if (malloc_failed_under(each.caller)) {
      excused = true;
    } else if (++count <= 8) {
      sizes += fmt::format(" {} ({})", each.size, each.from_c ? "malloc" : "new");
    }
  }
  if (count > 0) breach(ending::leak, fmt::format("{} blocks, with sizes:{}", count, sizes));
  return excused;
}

}  // namespace

void warm_up(std::string_view transport) {
  static record unread;
  (void)catalogue();
  if (transport == "tcp") (void)info();
  locate_libfabric();
  begin_run({}, unread);
  (void)exchange_on_thread(transport);
}

void run_trial(std::string_view transport, const plan& chosen, record& kept) {
  begin_run(chosen, kept);
  std::set_terminate([] { breach(ending::terminated, "std::terminate was called"); });
  // NOLINTNEXTLINE(*-signal-handler,cert-sig30-c,cert-msc54-cpp): the process is ending anyway
  if (replaces_malloc) (void)std::signal(SIGSEGV, on_segfault);
  const std::ptrdiff_t descriptors = open_descriptors();
  const std::ptrdiff_t pages = mapped_pages();
  begin_tracking_blocks();

  const ending end = exchange_on_thread(transport);

  if (const std::ptrdiff_t more = open_descriptors() - descriptors; more != 0) {
    breach(ending::leak, fmt::format("{} descriptors", more));
  }
  if (const std::ptrdiff_t more = mapped_pages() - pages; more != 0) {
    breach(ending::leak, fmt::format("{} mapped pages", more));
  }
  kept.end = check_blocks() ? ending::libfabric_leaked : end;
}

}  // namespace weft::sweep
