#include "child_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include <climits>
#include <fmt/format.h>

namespace weft::tool {

using transport::checked;

void pin_to_core(unsigned core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  const std::string what = fmt::format("cannot pin to core {}", core);
  checked(sched_setaffinity(0, sizeof cores, &cores), what.c_str());
}

child_process::child_process(const std::function<void(const teller&)>& work) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC | O_DIRECT), "pipe");  // Each write is read by itself.
  texts_ = {ends[0], "pipe"};
  const transport::descriptor to_parent{ends[1], "pipe"};
  const pid_t parent = getpid();
  id_ = checked(fork(), "fork");
  if (id_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) std::_Exit(EXIT_FAILURE);
  try {
    work([&](const std::string& text) {
      const std::size_t size = std::min<std::size_t>(text.size(), PIPE_BUF);
      if (write(to_parent.get(), text.data(), size) < 0) std::_Exit(EXIT_FAILURE);
    });
  } catch (const std::exception& error) {  // It must not unwind into its copy of the parent.
    fmt::print(stderr, "a child process failed: {}\n", error.what());
    std::_Exit(EXIT_FAILURE);
  }
  std::_Exit(EXIT_SUCCESS);
}

child_process::~child_process() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::string child_process::hear() const {
  std::string text(PIPE_BUF, '\0');
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(read(texts_.get(), text.data(), text.size()), 0)));
  return text;
}

}  // namespace weft::tool
