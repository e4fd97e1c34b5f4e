// Has a program to itself, because it replaces the global allocator to count.
#include <cstdlib>
#include <new>

#include <asio/co_spawn.hpp>
#include <asio/use_awaitable.hpp>

#include "support/engine_test.hpp"

namespace {
std::size_t allocations = 0;
}

// NOLINTBEGIN(*-no-malloc)
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* block = std::malloc(std::max<std::size_t>(size, 1))) return block;
  throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept {
  std::free(block);
}

// Asio takes its coroutine frames and its handlers' memory from here. The linker sends the calls by
// way of this, so that a sanitizer's allocator stays in place.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
extern "C" void* __real_aligned_alloc(std::size_t alignment, std::size_t size);
extern "C" void* __wrap_aligned_alloc(std::size_t alignment, std::size_t size) {
  ++allocations;
  return __real_aligned_alloc(alignment, size);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
// NOLINTEND(*-no-malloc)

namespace weft::test {
namespace {

using asio::use_awaitable;

constexpr int rounds = 100;

// Each round makes three messages, and receives them in three ways.
asio::awaitable<void> count_allocations(peer echoing, std::size_t size, std::size_t& counted) {
  const bytes data(size);
  bytes space(size);
  const std::array parts{asio::buffer(data, size / 2), asio::buffer(data, size - (size / 2))};
  std::size_t before = 0;
  for (int round = -rounds; round < rounds; ++round) {
    if (round == 0) before = allocations;
    co_await echoing.async_send(1, asio::buffer(data), use_awaitable);
    co_await echoing.async_receive(1, asio::buffer(space), use_awaitable);
    co_await echoing.async_send(1, parts, timeout(1h, use_awaitable));
    co_await echoing.async_receive(any_tag, use_awaitable);
    co_await echoing.async_send(1, asio::buffer(data), use_awaitable);
    arrival claimed = co_await echoing.async_probe(1, use_awaitable);
    co_await claimed.async_read(asio::buffer(space), use_awaitable);
  }
  counted = allocations - before;
}

[[gnu::noinline]] asio::awaitable<void> take_a_frame() { co_return; }

TEST_CASE("a coroutine's frame counts as an allocation") {
  const std::size_t before = allocations;
  const asio::awaitable<void> unstarted = take_a_frame();
  CHECK(allocations - before == 1);
}

TEST_CASE("in steady state no message costs a heap allocation") {
  const remote other{remote::echo, options{}};
  loop here;
  const engine local{here.io.get_executor(), options{.wait = wait_mode::spin}};
  const peer echoing = here.finish(connect(local, other.address()))->connected;
  for (const std::size_t size : {std::size_t{8}, 16 * kib,
                                 transport_under_test().ends_with("tcp") ? 600 * kib : 100 * kib}) {
    CAPTURE(size);
    std::size_t counted = SIZE_MAX;
    asio::co_spawn(here.io, count_allocations(echoing, size, counted),
                   [&](const std::exception_ptr& /*leaves the count*/) { here.io.stop(); });
    // Asio keeps its recycled memory only for the length of one such call.
    here.io.restart();
    here.io.run();
    CHECK(counted < rounds / 10);  // A pool may still take a step.
  }
}

}  // namespace
}  // namespace weft::test
