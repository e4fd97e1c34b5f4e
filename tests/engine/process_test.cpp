// What `exec` and `fork` do to engines.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>

#include "common/tied_fork.hpp"
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

std::set<int> descriptors_that_survive_exec() {
  std::set<int> found;
  for (const auto& each : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    const int number = std::stoi(each.path().filename());
    if (fcntl(number, F_GETFD) == 0) found.insert(number);
  }
  return found;
}

// The strict provider's own descriptors are not libfabric's.
TEST_CASE("no descriptor survives exec" * doctest::skip(transport_under_test() == "ofi+strict")) {
  const std::set<int> before = descriptors_that_survive_exec();
  two_engines pair;
  pair.settle();
  pair.run_for(20ms);
  CHECK(descriptors_that_survive_exec() == before);
}

// Forks as Asio asks, runs `in_child`, destroys the child's copy of everything, and returns its
// status.
int fork_with(std::unique_ptr<two_engines>& pair, const std::function<void()>& in_child) {
  pair->io.notify_fork(asio::io_context::fork_prepare);
  const pid_t child = tool::tied_fork();
  if (child == 0) {
    try {
      pair->io.notify_fork(asio::io_context::fork_child);
      in_child();
      pair.reset();
    } catch (...) {
      std::_Exit(1);
    }
    std::_Exit(0);
  }
  pair->io.notify_fork(asio::io_context::fork_parent);
  int status = -1;
  pair->until([&] { return waitpid(child, &status, WNOHANG) == child; });
  return status;
}

TEST_CASE("a forked child harms none of its parent's engines") {
  auto pair = std::make_unique<two_engines>();
  const pending waiting = receive(pair->b, 1);
  pair->run_for(20ms);

  std::function<void()> in_child;
  SUBCASE("if it only ends") {
    in_child = [] {};
  }
  SUBCASE("if it runs the loop") {
    in_child = [&] { pair->run_for(20ms); };
  }
  SUBCASE("if it tries to use them") {
    in_child = [&] {
      std::error_code error;
      expect(!pair->a.try_send(1, asio::buffer("child"), error) && error == errc::other_process);
      expect(pair->ended(send(pair->a, 1, "child")) == errc::other_process);
      expect(pair->ended(close(pair->b)) == errc::other_process);
    };
  }
  SUBCASE("if it makes its own") {
    in_child = [&] {
      engine own{pair->io.get_executor()};
      expect(!pair->ended(connect(own, pair->port.address())));
    };
  }
  REQUIRE(fork_with(pair, in_child) == 0);

  pair->run_for(20ms);  // Asleep again, so that only its descriptors can wake it.
  send(pair->a, 1, "parent");
  CHECK(pair->finish(waiting)->owned.text() == "parent");
  CHECK(pair->a.counters().resumes == 0);
  CHECK(pair->ended(connect(*pair->near, pair->port.address())) == success);
}

TEST_CASE("a child that lives on holds none of its parent's sockets" *
          doctest::skip(transport_under_test().starts_with("ofi+"))) {
  auto pair = std::make_unique<two_engines>();
  const std::string address = pair->port.address();
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  const pid_t child = tool::tied_fork();
  if (child == 0) {
    ::close(ends[1]);
    pause();
  }
  ::close(ends[1]);
  char none = 0;
  CHECK(::read(ends[0], &none, 1) == 0);  // The child is running.
  ::close(ends[0]);

  pair.reset();
  loop again;
  engine restarted{again.io.get_executor()};
  CHECK_NOTHROW(static_cast<void>(restarted.listen(address)));
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace weft::test
