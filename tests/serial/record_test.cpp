#include <array>
#include <cstdint>

#include <doctest/doctest.h>

#include <weft/serial/record.hpp>

namespace weft::serial {
namespace {

enum class colour : std::uint8_t { red = 7 };

struct inner_record {
  std::int16_t signed_half;
  static constexpr auto fields = std::tuple{&inner_record::signed_half};
};

struct outer_record {
  colour tint;
  std::uint32_t word;
  inner_record inner;
  std::array<std::byte, 2> raw;
  static constexpr auto fields = std::tuple{&outer_record::tint, &outer_record::word,
                                            &outer_record::inner, &outer_record::raw};
};

constexpr outer_record sample_record{colour::red, 0x01020304, {-2}, {std::byte{9}, std::byte{8}}};

TEST_CASE("a record is its fields in order, little-endian and with no padding") {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, 9>>(encoded(sample_record));
  CHECK(bytes == std::array<std::uint8_t, 9>{7, 4, 3, 2, 1, 0xfe, 0xff, 9, 8});
}

TEST_CASE("taking a record gives its fields and leaves what follows") {
  const auto bytes = encoded(sample_record, std::uint8_t{42});
  std::span<const std::byte> rest{bytes};
  const auto taken = take<outer_record>(rest);
  REQUIRE(taken);
  CHECK(encoded(*taken) == encoded(sample_record));
  CHECK(taken->inner.signed_half == -2);
  CHECK(take<std::uint8_t>(rest) == 42);
  CHECK(rest.empty());
}

TEST_CASE("every truncation of a record is refused and consumes nothing") {
  const auto bytes = encoded(sample_record);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    std::span<const std::byte> rest{bytes.data(), size};
    CHECK_FALSE(take<outer_record>(rest));
    CHECK(rest.size() == size);
  }
}

}  // namespace
}  // namespace weft::serial
