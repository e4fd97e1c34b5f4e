#include <array>

#include <doctest/doctest.h>

#include <weft/memory/registry.hpp>

#include "counting_device.hpp"

namespace weft::memory {
namespace {

struct with_registry {
  registration use(std::span<const std::byte> bytes) {
    return regions.register_memory(device, bytes, access::remote_write, error);
  }

  counting_device device;
  registry regions{{.count = 2, .bytes = 1 << 20}};
  std::array<std::byte, 1000> own{};
  std::error_code error;
};

TEST_CASE_FIXTURE(with_registry,
                  "any part of a region shares one registration, made on first need") {
  region_record& region = regions.adopt(own, {});
  CHECK(device.registered == 0);
  CHECK(use(region.bytes.subspan(100, 10)).remote.address == 100);
  CHECK(use(region.bytes.subspan(990)).remote.address == 990);
  CHECK(device.registered == 1);
  CHECK(regions.registrations_reused() == 1);
  regions.release(region);
  CHECK(device.registered == 0);
}

TEST_CASE_FIXTURE(with_registry, "other memory is registered for one use, even if once a region") {
  region_record& region = regions.adopt(own, {});
  const registration in_flight = use(own);
  regions.release(region);
  for (int count = 0; count < 2; ++count) CHECK((use(own), device.registered) == 2);
  CHECK(regions.registrations_made() == 3);
  CHECK(regions.registrations_reused() == 0);
}

TEST_CASE_FIXTURE(with_registry, "a released region stays until its transfers have ended") {
  region_record& region = regions.allocate(4 << 20, {});
  const std::span bytes = region.bytes;
  CHECK(reinterpret_cast<std::uintptr_t>(bytes.data()) % (2 << 20) == 0);
  bool gone = false;
  region.on_unused = [&] { gone = device.registered == 0; };
  {
    const registration in_flight = use(bytes);
    regions.release(region);
    bytes.back() = std::byte{1};
    CHECK_FALSE(gone);
  }
  CHECK(gone);
}

TEST_CASE_FIXTURE(with_registry, "allocations are kept registered, least recently used out first") {
  std::array<const std::byte*, 3> addresses{};
  std::array<region_record*, 3> made{};
  for (std::size_t index = 0; index < made.size(); ++index) {
    made.at(index) = &regions.allocate(10'000, {});
    addresses.at(index) = made.at(index)->bytes.data();
    use(made.at(index)->bytes);
  }
  for (region_record* each : made) regions.release(*each);
  CHECK(device.registered == 2);

  region_record& again = regions.allocate(9'000, {});
  CHECK(again.bytes.data() == addresses[2]);
  CHECK(again.bytes.size() == 9'000);
  use(again.bytes);
  CHECK(regions.registrations_made() == 3);
  regions.release(again);

  regions.release(regions.allocate(1 << 20, {}));
  CHECK(regions.idle_bytes() == 1 << 20);
  CHECK(device.registered == 0);
}

TEST_CASE_FIXTURE(with_registry,
                  "a failure halfway leaks nothing, and a closing device is let go") {
  counting_device second;
  regions.attach(device);
  regions.attach(second);
  region_record& region = regions.adopt(own, {});
  second.refuses = true;
  CHECK(regions.register_everywhere(region));
  CHECK(device.registered == 0);

  second.refuses = false;
  CHECK_FALSE(regions.register_everywhere(region));
  regions.detach(second);
  CHECK(device.registered == 1);
  CHECK(second.registered == 0);
  regions.release(region);
}

}  // namespace
}  // namespace weft::memory
