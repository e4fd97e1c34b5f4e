#pragma once

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include <weft/transport/descriptor.hpp>

namespace weft::tool {

/// As `fork`, but the child is killed when the calling thread ends. Throws `std::system_error`.
[[nodiscard]] inline pid_t tied_fork() {
  const pid_t parent = getpid();
  const pid_t child = transport::checked(fork(), "fork");
  // The parent may have ended before the child could ask.
  if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) {
    std::_Exit(EXIT_FAILURE);
  }
  return child;
}

}  // namespace weft::tool
