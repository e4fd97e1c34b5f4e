#include "crew.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>

#include <weft/transport/descriptor.hpp>

#include "breach.hpp"
#include "common/tied_fork.hpp"
#include "worker.hpp"

namespace weft::soak {

using transport::checked;

crew::~crew() {
  shared_.failed = true;
  for (const pid_t process : processes_) {
    if (process == 0) continue;
    ::kill(process, SIGKILL);
    waitpid(process, nullptr, 0);
  }
}

void crew::fill() {
  for (std::size_t index = 0; index < seat_count; ++index) {
    if (processes_[index] != 0) continue;
    seat& place = shared_.seats[index];
    const life next = std::max<life>(place.occupant, index) + seat_count;
    place.idle = false;
    place.occupant = next;
    processes_[index] = tool::tied_fork();
    if (processes_[index] == 0) work(shared_, next, seed_ << 32U ^ next);
  }
}

void crew::reap() {
  for (std::size_t index = 0; index < seat_count; ++index) {
    pid_t& process = processes_[index];
    int status = 0;
    if (process == 0 || checked(waitpid(process, &status, WNOHANG), "waitpid") == 0) continue;
    process = 0;
    const life ended = shared_.seats[index].occupant;
    if (WIFSIGNALED(status)) {
      if (WTERMSIG(status) != SIGKILL || !shared_.was_killed(ended)) {
        throw breach{"life {} died of signal {}", ended, WTERMSIG(status)};
      }
      ++kills_;
    } else if (WEXITSTATUS(status) != 0 || shared_.now != phase::finish) {
      throw breach{"life {} exited with status {}", ended, WEXITSTATUS(status)};
    }
  }
}

bool crew::empty() const noexcept {
  return std::ranges::all_of(processes_, [](pid_t process) { return process == 0; });
}

void crew::kill(std::size_t seat_index) {
  if (processes_.at(seat_index) == 0) return;
  seat& place = shared_.seats[seat_index];
  place.killed = place.occupant.load();
  checked(::kill(processes_[seat_index], SIGKILL), "kill");
}

footprint crew::measure(std::size_t seat_index) const {
  const std::filesystem::path process = fmt::format("/proc/{}", processes_.at(seat_index));
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream sizes{process / "statm"};
  sizes.exceptions(std::ios::failbit);
  sizes >> mapped_pages >> resident_pages;
  const auto descriptors = std::distance(std::filesystem::directory_iterator{process / "fd"}, {});
  return {resident_pages * static_cast<std::size_t>(getpagesize()),
          shared_.seats[seat_index].heap_bytes, static_cast<std::size_t>(descriptors)};
}

}  // namespace weft::soak
