// A ZeroMQ PAIR socket. "shm" stands for its transport within a host, ipc. It blocks instead of
// polling, and shares each core with its I/O thread.
#include <zmq.h>

#include "owned.hpp"
#include "process_pair.hpp"
#include "workload.hpp"

namespace weft::compare::with_zeromq {
namespace {

void must(bool succeeded, const char* call) {
  if (!succeeded) [[unlikely]] {
    throw std::runtime_error{fmt::format("{}: {}", call, zmq_strerror(zmq_errno()))};
  }
}

class zeromq_link {
 public:
  zeromq_link(const process_pair& pair, bool local) : context_{zmq_ctx_new()} {
    must(context_ != nullptr, "zmq_ctx_new");
    socket_.reset(zmq_socket(context_.get(), ZMQ_PAIR));
    must(socket_ != nullptr, "zmq_socket");
    const int never = 0;
    must(zmq_setsockopt(socket_.get(), ZMQ_LINGER, &never, sizeof never) == 0, "zmq_setsockopt");
    if (pair.client()) {
      must(zmq_connect(socket_.get(), pair.trade("client").c_str()) == 0, "zmq_connect");
    } else {
      const std::string wanted =
          local ? fmt::format("ipc://@weft-compare-{}", getpid()) : "tcp://127.0.0.1:*";
      static_cast<void>(pair.trade(bind(wanted)));
    }
  }

  void send(const std::byte* data, std::size_t size) {
    must(zmq_send(socket_.get(), data, size, 0) >= 0, "zmq_send");
  }
  void receive(std::byte* data, std::size_t size) {
    must(zmq_recv(socket_.get(), data, size, 0) >= 0, "zmq_recv");
  }

  void send_window(const std::byte* data, std::size_t size, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) send(data + i * size, size);
  }
  void receive_window(std::byte* data, std::size_t size, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) receive(data + i * size, size);
  }

 private:
  std::string bind(const std::string& wanted) {
    must(zmq_bind(socket_.get(), wanted.c_str()) == 0, "zmq_bind");
    std::array<char, 256> bound{};
    std::size_t size = bound.size();
    must(zmq_getsockopt(socket_.get(), ZMQ_LAST_ENDPOINT, bound.data(), &size) == 0,
         "zmq_getsockopt");
    return bound.data();
  }

  owned<void, zmq_ctx_term> context_;
  owned<void, zmq_close> socket_;
};

void take_part(const workload& work) {
  const process_pair pair;
  zeromq_link link{pair, work.transport == "shm"};
  run(link, pair.client(), work, fmt::format("ZeroMQ {}.{}", ZMQ_VERSION_MAJOR, ZMQ_VERSION_MINOR));
  pair.meet();
  pair.join();
}

}  // namespace
}  // namespace weft::compare::with_zeromq

int main(int count, char** arguments) {
  return weft::compare::run_program(count, arguments, weft::compare::with_zeromq::take_part);
}
