// The work of `weft call --size 8 --pin 0,1 --json`, done by Cap'n Proto RPC over loopback TCP.
//
//   capnp-calls IN_FLIGHT spin|sleep
#include <capnp/ez-rpc.h>
#include <echo.capnp.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>

#include "common/pinning.hpp"
#include "common/tied_fork.hpp"

namespace {

using std::chrono::steady_clock;
using weft::tool::pin_to_core;

class echo_server final : public Echo::Server {
  kj::Promise<void> echo(EchoContext context) override {
    context.getResults().setData(context.getParams().getData());
    return kj::READY_NOW;
  }
};

void finish(kj::Promise<void> work, kj::WaitScope& scope, bool spin) {
  while (spin && !work.poll(scope)) {
  }
  work.wait(scope);
}

void serve(int port_pipe, bool spin) {
  pin_to_core(1);
  capnp::EzRpcServer server{kj::heap<echo_server>(), "127.0.0.1", 0};
  const unsigned port = server.getPort().wait(server.getWaitScope());
  KJ_SYSCALL(write(port_pipe, &port, sizeof port));
  finish(kj::NEVER_DONE, server.getWaitScope(), spin);
}

struct load {
  kj::Promise<void> call_until(steady_clock::time_point end) {
    const std::uint64_t serial = ++calls;
    auto request = server.echoRequest();
    std::memcpy(request.initData(sizeof serial).begin(), &serial, sizeof serial);
    return request.send().then([this, serial, end](auto reply) -> kj::Promise<void> {
      const auto data = reply.getData();
      if (data.size() != sizeof serial || std::memcmp(data.begin(), &serial, sizeof serial) != 0) {
        throw std::runtime_error{"a reply was wrong"};
      }
      if (steady_clock::now() >= end) return kj::READY_NOW;
      return call_until(end);
    });
  }

  kj::Promise<void> run(std::size_t in_flight, steady_clock::duration time) {
    calls = 0;
    auto chains = kj::heapArrayBuilder<kj::Promise<void>>(in_flight);
    while (!chains.isFull()) chains.add(call_until(steady_clock::now() + time));
    return kj::joinPromises(chains.finish());
  }

  Echo::Client server;
  std::uint64_t calls = 0;
};

void measure(unsigned port, std::size_t in_flight, bool spin) {
  pin_to_core(0);
  capnp::EzRpcClient client{"127.0.0.1", port};
  load work{client.getMain<Echo>()};
  finish(work.run(in_flight, std::chrono::milliseconds{100}), client.getWaitScope(), spin);
  const auto start = steady_clock::now();
  finish(work.run(in_flight, std::chrono::milliseconds{500}), client.getWaitScope(), spin);
  const std::chrono::duration<double> took = steady_clock::now() - start;
  fmt::print("{{\"calls\": {}, \"in_flight\": {}, \"seconds\": {:.9f}}}\n", work.calls, in_flight,
             took.count());
}

}  // namespace

int main(int argc, char** argv) {
  const std::size_t in_flight = argc == 3 ? std::strtoul(argv[1], nullptr, 10) : 0;
  const std::string_view wait = argc == 3 ? argv[2] : "";
  if (in_flight == 0 || in_flight > 65536 || (wait != "spin" && wait != "sleep")) {
    fmt::print(stderr, "usage: capnp-calls IN_FLIGHT spin|sleep\n");
    return 2;
  }
  std::array<int, 2> port_pipe{};
  KJ_SYSCALL(pipe(port_pipe.data()));
  if (weft::tool::tied_fork() == 0) serve(port_pipe[1], wait == "spin");
  close(port_pipe[1]);
  unsigned port = 0;
  if (read(port_pipe[0], &port, sizeof port) != sizeof port) return 1;
  measure(port, in_flight, wait == "spin");
}
