#include "remote.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "common/tied_fork.hpp"

namespace weft::test {
namespace {

constexpr int report_descriptor = 3;

[[noreturn]] void act(const remote::role& play, const options& chosen, const std::string& at) try {
  for (const int number : {SIGTERM, SIGINT}) static_cast<void>(std::signal(number, SIG_DFL));
  remote::stage on;
  on.local.emplace(on.io.get_executor(), chosen);
  on.port = on.local->listen(at);
  expect(::write(report_descriptor, on.port.address().data(), on.port.address().size()) > 0);
  on.other = on.finish(accept(on.port))->connected;
  play(on);
  std::_Exit(0);
} catch (const std::exception& failure) {
  fmt::print(stderr, "the remote process failed: {}\n", failure.what());
  std::_Exit(1);
}

}  // namespace

void expect(bool condition) {
  if (!condition) throw std::runtime_error{"an expectation was not met"};
}

remote::remote(const role& play, const options& chosen, const std::string& at) {
  if (transport_under_test() != "shm") static_cast<void>(info());  // Loads libfabric once for all.
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0);
  id_ = tool::tied_fork();
  if (id_ == 0) {
    dup2(ends[1], report_descriptor);
    close_range(report_descriptor + 1, ~0U, 0);
    act(play, chosen, at);
  }
  ::close(ends[1]);
  std::array<char, 512> text{};
  const ssize_t size = ::read(ends[0], text.data(), text.size() - 1);
  ::close(ends[0]);
  expect(size > 0);
  address_ = text.data();
}

void remote::echo(stage& on) {
  for (;;) {
    const pending heard = receive(on.other, any_tag);
    if (on.ended(heard)) return;
    if (on.ended(send(on.other, heard->owned.tag(), heard->owned.bytes()))) return;
  }
}

void remote::idle(stage& on) {
  on.until([] { return false; });
}

void remote::signal(int number) const { expect(id_ > 0 && ::kill(id_, number) == 0); }

void remote::stop() const {
  signal(SIGSTOP);
  waitpid(id_, nullptr, WUNTRACED);
}

bool remote::stopped() const { return waitpid(id_, nullptr, WUNTRACED | WNOHANG) == id_; }

void remote::resume() const { signal(SIGCONT); }

void remote::kill() {
  if (id_ <= 0) return;
  ::kill(id_, SIGKILL);
  waitpid(std::exchange(id_, 0), nullptr, 0);
}

int remote::exit_status(loop& waiting) {
  int status = 0;
  waiting.until([&] { return waitpid(id_, &status, WNOHANG) == id_; });
  id_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace weft::test
