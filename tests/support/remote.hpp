#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "loop.hpp"

namespace weft::test {

/// A second process that listens, and plays a role towards the first peer that connects. It dies
/// with this object, or with this process.
class remote {
 public:
  struct stage : loop {
    std::optional<engine> local;
    listener port;
    peer other;
  };
  using role = std::function<void(stage&)>;

  /// The process exits with 0 when `play` returns, and with 1 if it throws.
  explicit remote(const role& play, const options& chosen = impatient(),
                  const std::string& at = fresh_address());
  remote(const remote&) = delete;
  remote& operator=(const remote&) = delete;
  ~remote() { kill(); }

  /// A role: sends each message back under its tag, for as long as the peer lasts.
  static void echo(stage& on);
  /// A role: keeps its engine running, and receives nothing.
  static void idle(stage& on);

  [[nodiscard]] const std::string& address() const noexcept { return address_; }

  void signal(int number) const;
  /// Both return once it has happened.
  void stop() const;
  void kill();
  void resume() const;
  [[nodiscard]] bool stopped() const;

  /// Runs `waiting` until the process has exited, and returns its status.
  int exit_status(loop& waiting);

 private:
  pid_t id_ = 0;
  std::string address_;
};

/// Throws unless `condition` holds. For roles, whose doctest assertions nobody would see.
void expect(bool condition);

}  // namespace weft::test
