#include <thread>

#include <doctest/doctest.h>

#include <weft/memory/block_cache.hpp>

namespace weft::memory {
namespace {

TEST_CASE("a block is at least as large as asked, and not a quarter larger") {
  for (std::size_t bytes = 1; bytes < (std::size_t{1} << 40); bytes += 1 + (bytes / 13)) {
    CAPTURE(bytes);
    CHECK(block_cache::rounded(bytes) >= bytes);
    CHECK(block_cache::rounded(bytes) <= std::max(bytes + 15, bytes + (bytes / 4)));
  }
}

TEST_CASE("a block that comes back is used again, whichever thread returned it") {
  block_cache cache{1 << 20};
  void* block = cache.take(100);
  cache.give_back(block, 100);
  CHECK(cache.take(97) == block);
  std::jthread{[&] { cache.give_back_from_any_thread(block, 97); }}.join();
  CHECK(cache.take(100) == block);
  cache.give_back(block, 100);
}

TEST_CASE("no more than the limit lies idle") {
  block_cache cache{4096};
  std::array<void*, 8> blocks{};
  for (void*& each : blocks) each = cache.take(1024);
  for (void* each : blocks) cache.give_back(each, 1024);
  CHECK(cache.idle_bytes() == 4096);
  cache.stop_caching();
  cache.give_back(cache.take(1024), 1024);
  CHECK(cache.idle_bytes() == 0);
}

}  // namespace
}  // namespace weft::memory
