// Sends requests to an echo_server and checks the answers, until that server stops.
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>

#include <weft/weft.hpp>

namespace {

using asio::use_awaitable;

asio::awaitable<std::uint64_t> count_answers(weft::engine& engine, std::string address) {
  const weft::peer server = co_await engine.async_connect(address, use_awaitable);
  std::uint64_t answers = 0;
  try {
    for (;;) {
      const std::string request(answers % 2 == 0 ? 100 : 1'000'000,
                                static_cast<char>('a' + (answers % 26)));
      co_await server.async_send(answers, asio::buffer(request), use_awaitable);
      const weft::message answer = co_await server.async_receive(answers, use_awaitable);
      if (answer.text() != request) throw std::runtime_error{"a wrong answer"};
      if (++answers == 1) std::cout << "the server answers\n" << std::flush;
    }
  } catch (const std::system_error& ended) {
    // A server that closes gives `eof`. One that dies gives `weft::errc::peer_lost`.
    if (ended.code() != asio::error::eof) throw;
  }
  co_return answers;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument{"give it the address that echo_server printed"};
  asio::io_context io{1};
  weft::engine engine{io.get_executor()};
  auto answers = asio::co_spawn(io, count_answers(engine, argv[1]), asio::use_future);
  io.run();
  std::cout << answers.get() << " answers before the server stopped\n";
} catch (const std::exception& failure) {
  std::cerr << "echo_client: " << failure.what() << '\n';
  return 1;
}
