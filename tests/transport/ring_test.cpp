#include "ring/ring.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <random>
#include <thread>

#include <doctest/doctest.h>

namespace weft::transport::ring {
namespace {

std::size_t size_of_packet(std::mt19937& random) {
  return 1 + (random() % (random() % 8 == 0 ? ring_packet_bytes : 120));
}

// One mapping serves both threads, so that ThreadSanitizer sees them meet.
TEST_CASE("packets cross a ring whole and in order, lap after lap" *
          doctest::test_suite("threads")) {
  constexpr unsigned seed = 5;
  constexpr int packets = 20'000;
  CAPTURE(seed);
  const segment shared{segment::create(), side::dialler};
  const std::jthread writing{[&] {
    writer out{shared.outgoing(), shared.mine()};
    std::mt19937 random{seed};
    for (int number = 0; number < packets; ++number) {
      const std::size_t size = size_of_packet(random);
      if (number % 1000 == 0) out.shrink();
      while (!out.has_room(footprint(size))) std::this_thread::yield();
      std::fill_n(out.next_packet(), size, static_cast<std::byte>(number));
      out.publish(size);
    }
  }};

  reader in{shared.outgoing(), shared.mine()};
  std::mt19937 random{seed};
  int wrong = 0;
  for (int number = 0; number < packets; ++number) {
    while (in.peek() == 0) std::this_thread::yield();
    const auto packet = in.take(in.peek());
    const auto right = std::ranges::count(packet, static_cast<std::byte>(number));
    wrong += static_cast<std::size_t>(right) == size_of_packet(random) ? 0 : 1;
    in.release();
  }
  CHECK(wrong == 0);
  CHECK(in.peek() == 0);
}

TEST_CASE("a segment cannot be shrunk, and memory that could be is refused") {
  const descriptor sealed = segment::create();
  CHECK(ftruncate(sealed.get(), 0) != 0);

  const descriptor unsealed{memfd_create("test", MFD_CLOEXEC), "memfd_create"};
  REQUIRE(ftruncate(unsealed.get(), lseek(sealed.get(), 0, SEEK_END)) == 0);
  CHECK_THROWS_AS(segment(unsealed, side::listener), std::system_error);
}

}  // namespace
}  // namespace weft::transport::ring
