#include "child.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include <fmt/format.h>

#include "common/tied_fork.hpp"
#include "links/fabric/library.hpp"
#include "support/remote.hpp"

namespace weft::test {
namespace {

[[noreturn]] void act_as_child(const std::string& modes, const std::function<void()>& act) try {
  prctl(PR_SET_DUMPABLE, 0);
  static_cast<void>(std::signal(SIGABRT, SIG_DFL));
  setenv("WEFT_STRICT_MODES", modes.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): one thread
  act();
  std::_Exit(0);
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  std::_Exit(1);
}

}  // namespace

child_result run_demanding(const std::string& modes, const std::function<void()>& act) {
  static_cast<void>(transport::fabric::library::get());  // Loads libfabric once for all.
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0);
  const pid_t id = tool::tied_fork();
  if (id == 0) {
    dup2(ends[1], STDERR_FILENO);
    act_as_child(modes, act);
  }
  ::close(ends[1]);
  child_result result;
  std::array<char, 512> text{};
  for (ssize_t size = 0; (size = ::read(ends[0], text.data(), text.size())) > 0;) {
    result.complaints.append(text.data(), static_cast<std::size_t>(size));
  }
  ::close(ends[0]);
  int status = 0;
  expect(waitpid(id, &status, 0) == id);
  result.aborted = WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
  result.succeeded = status == 0;
  return result;
}

}  // namespace weft::test
