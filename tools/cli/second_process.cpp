#include "second_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <stdexcept>

#include <fmt/format.h>

#include <weft/info.hpp>
#include <weft/transport/descriptor.hpp>

#include "failure.hpp"
#include "server.hpp"

namespace weft::tool {
namespace {

using transport::checked;

// A provider that names its own endpoints takes no host.
std::string local_address(const std::string& transport) {
  const auto names_itself = [&](const transport_info& each) {
    return each.scheme == transport && each.named;
  };
  const bool named = transport == "shm" || (transport.starts_with("ofi+") &&
                                            std::ranges::any_of(info().transports, names_itself));
  return transport + (named ? "://" : "://127.0.0.1:0");
}

// Writes one line to `pipe`: an exit status as a digit, then the bound address or the failure.
[[noreturn]] void run_server(const settings& chosen, int pipe) {
  const auto tell = [pipe](exit_status status, const std::string& text) {
    const std::string line = fmt::format("{}{}", static_cast<int>(status), text);
    if (write(pipe, line.data(), line.size()) < 0) std::_Exit(failed);
  };
  try {
    if (chosen.cores.size() > 1) pin_to_core(chosen.cores[1]);
    settings mine{.engine = chosen.engine};
    mine.engine.log = nullptr;
    ++mine.engine.faults.seed;
    serve(local_address(chosen.transport), mine, clients::one,
          [&](const std::string& bound) { tell(done, bound); });
  } catch (const std::exception& error) {
    const failure described = failure::from(error);
    tell(described.status, described.what());
  }
  std::_Exit(done);
}

}  // namespace

void pin_to_core(unsigned core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  checked(sched_setaffinity(0, sizeof cores, &cores),
          fmt::format("cannot pin to core {}", core).c_str());
}

second_process::second_process(const settings& chosen) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  const pid_t parent = getpid();
  id_ = checked(fork(), "fork");
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) std::_Exit(failed);
    run_server(chosen, ends[1]);
  }

  close(ends[1]);
  std::array<char, PIPE_BUF> line{};
  const ssize_t size = read(ends[0], line.data(), line.size() - 1);
  close(ends[0]);
  if (size > 0 && line[0] == '0' + done) {
    address_ = &line[1];
    return;
  }
  end();
  if (size <= 0) throw failure{failed, "the second process died as it started"};
  throw failure{static_cast<exit_status>(line[0] - '0'), &line[1]};
}

void second_process::end() const noexcept {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

}  // namespace weft::tool
