#include "loop.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include <asio/executor_work_guard.hpp>
#include <fmt/format.h>

namespace weft::test {

std::string transport_under_test() {
  const char* chosen = std::getenv("WEFT_TEST_TRANSPORT");  // NOLINT(concurrency-mt-unsafe)
  return chosen != nullptr ? chosen : "tcp";
}

bool is_described_as(std::string_view words) {
  const std::string scheme = transport_under_test();
  return scheme.starts_with("ofi+") &&
         std::ranges::any_of(info().transports, [&](const transport_info& each) {
           return each.scheme == scheme && each.detail.contains(words);
         });
}

bool has_connections() { return transport_under_test() == "tcp" || is_described_as("FI_EP_MSG"); }

bool tells_of_refusal() {
  const std::string scheme = transport_under_test();
  return !scheme.starts_with("ofi+") || scheme == "ofi+udp" || has_connections();
}

std::string fresh_address() {
  static int count = 0;
  const std::string scheme = transport_under_test();
  if (scheme == "shm") return fmt::format("shm://weft-test-{}-{}", getpid(), ++count);
  return scheme + "://127.0.0.1:0";
}

options impatient() { return {.peer_timeout = short_timeout}; }

options smallest_legal() {
  return {.receive_budget_bytes = 512 * kib,
          .peer_budget_bytes = 64 * kib,
          .channel_window_bytes = 64 * kib,
          .send_window_bytes = 64 * kib,
          .eager_pool_bytes = 2 * kib,
          .max_pool_bytes = 512 * kib,
          .user_fragments = 1};
}

void loop::until(const std::function<bool()>& holds) {
  const auto work = asio::make_work_guard(io);
  const auto give_up = std::chrono::steady_clock::now() + 60s;
  io.restart();
  while (!holds()) {
    if (std::chrono::steady_clock::now() > give_up) throw std::runtime_error{"the test hangs"};
    io.run_one_for(10ms);
  }
}

void loop::run_for(limit time) {
  const auto work = asio::make_work_guard(io);
  io.restart();
  io.run_for(time);
}

std::error_code loop::ended(const pending& operation) {
  until([&] { return operation.done(); });
  return operation->error;
}

pending loop::finish(const pending& operation) {
  if (const std::error_code error = ended(operation)) throw std::system_error{error};
  return operation;
}

std::string loop::next_text(const receiver& from, match wanted) {
  return std::string{finish(receive(from, wanted))->owned.text()};
}

two_engines::two_engines(const options& of_near, const options& of_far)
    : near{std::in_place, io.get_executor(), of_near},
      far{std::in_place, io.get_executor(), of_far},
      port{far->listen(fresh_address())},
      a{finish(connect(*near, port.address()))->connected},
      b{finish(accept(port))->connected} {}

void two_engines::settle() {
  constexpr std::uint64_t marker = 0x5e771e;
  constexpr std::size_t side_channel = 77;
  send(a.channel(side_channel), marker, "there");
  next_text(b.channel(side_channel), marker);
  send(b.channel(side_channel), marker, "back");
  next_text(a.channel(side_channel), marker);
}

}  // namespace weft::test
