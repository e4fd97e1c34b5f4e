#include "child_process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include <climits>
#include <fmt/format.h>

#include "tied_fork.hpp"

namespace weft::tool {

child_process::child_process(const std::function<void(const teller&)>& work) {
  std::array<int, 2> ends{};
  // Each write is read by itself.
  transport::checked(pipe2(ends.data(), O_CLOEXEC | O_DIRECT), "pipe");
  texts_ = {ends[0], "pipe"};
  const transport::descriptor to_parent{ends[1], "pipe"};
  id_ = tied_fork();
  if (id_ > 0) return;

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
