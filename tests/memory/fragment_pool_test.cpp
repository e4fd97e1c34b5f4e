#include <algorithm>
#include <vector>

#include <doctest/doctest.h>

#include <weft/memory/fragment_pool.hpp>

#include "counting_device.hpp"

namespace weft::memory {
namespace {

struct counting_waiter final : fragment_waiter {
  void on_turn() override { ++turns; }
  int turns = 0;
};

TEST_CASE("a pool starts empty and grows in steps to its cap") {
  counting_device device;
  {
    fragment_pool pool{fragment_class::max, {256, 20}, device};
    CHECK(pool.allocated() == 0);
    std::vector<std::size_t> sizes;
    while (const fragment* taken = pool.take()) {
      CHECK(taken->capacity() == 256);
      CHECK(taken->descriptor == &device);
      if (sizes.empty() || sizes.back() != pool.allocated()) sizes.push_back(pool.allocated());
    }
    CHECK(sizes == std::vector<std::size_t>{4, 8, 16, 20});
    CHECK(pool.in_use() == 20);
    CHECK(device.registered == 4);
  }
  CHECK(device.registered == 0);
}

TEST_CASE("every fragment returns to its own class") {
  counting_device device;
  fragment_pools pools{8192, {4096, 16384, 2}, device};
  for (fragment_pool* pool : {&pools.eager, &pools.max, &pools.user, &pools.receive}) {
    fragment* taken = pool->take();
    REQUIRE(taken != nullptr);
    CHECK(pool->in_use() == 1);
    taken->release();
    CHECK(pool->in_use() == 0);
    CHECK(pool->take() == taken);
    taken->release();
  }
  CHECK(pools.fragments_in_use() == 0);
}

TEST_CASE("waiters are served first come, first served, and may leave") {
  counting_device device;
  fragment_pool pool{fragment_class::max, {64, 2}, device};
  fragment* one = pool.take();
  fragment* two = pool.take();
  counting_waiter first;
  counting_waiter second;
  CHECK_FALSE(pool.admit(first, 2));
  CHECK_FALSE(pool.admit(second, 1));

  one->release();
  CHECK(first.turns == 0);
  CHECK_FALSE(pool.admit(second, 1));

  SUBCASE("the first gets its turn when there is enough for it") {
    two->release();
    CHECK(first.turns == 1);
    CHECK(second.turns == 0);
    CHECK(pool.admit(first, 2));
  }
  SUBCASE("the second gets its turn when the first leaves") {
    pool.leave(first);
    CHECK(second.turns == 1);
    CHECK(pool.admit(second, 1));
  }
}

TEST_CASE("a pool that cannot register more stays as it is") {
  counting_device device;
  fragment_pool pool{fragment_class::eager, {64, 100}, device};
  for (int count = 0; count < 4; ++count) CHECK(pool.take() != nullptr);
  device.refuses = true;
  CHECK(pool.take() == nullptr);
  CHECK(pool.allocated() == 4);
  device.refuses = false;
  CHECK(pool.take() != nullptr);
}

struct plain_memory final : registrar {
  [[nodiscard]] bool needs_registration(access /*wanted*/) const noexcept override { return false; }
  registration register_memory(std::span<const std::byte> /*bytes*/, access /*wanted*/,
                               std::error_code& /*error*/) override {
    return {};
  }
};

constexpr std::size_t long_packet = 64 << 10;

// Pages that have been given back read as zeros.
const std::byte& send_long_packet(fragment_pool& pool) {
  fragment& used = *pool.take();
  used.size = long_packet;
  std::ranges::fill(used.bytes(), std::byte{1});
  used.release();
  return used.storage[long_packet / 2];
}

TEST_CASE("an idle pool gives back the pages of free fragments, and of others when they return") {
  plain_memory device;
  fragment_pool pool{fragment_class::receive, {long_packet, 4}, device};
  const std::byte& of_held = send_long_packet(pool);
  fragment& held = *pool.take();
  const std::byte& of_free = send_long_packet(pool);

  CHECK_FALSE(pool.trim_if_idle());
  CHECK(of_free == std::byte{1});
  CHECK(pool.trim_if_idle());
  CHECK(of_free == std::byte{0});
  CHECK(of_held == std::byte{1});
  held.release();
  CHECK(of_held == std::byte{0});
  CHECK(send_long_packet(pool) == std::byte{1});
}

TEST_CASE("a pool keeps the pages that are registered with its device") {
  counting_device device;
  fragment_pool pool{fragment_class::max, {long_packet, 4}, device};
  const std::byte& written = send_long_packet(pool);
  CHECK_FALSE(pool.trim_if_idle());
  CHECK(pool.trim_if_idle());
  CHECK(written == std::byte{1});
}

}  // namespace
}  // namespace weft::memory
