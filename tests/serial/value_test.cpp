#include <limits>

#include <weft/dump.hpp>
#include <weft/value_format.hpp>

#include "pack_support.hpp"
#include "sample_types.hpp"

namespace weft::sample {
namespace {

using namespace std::literals;

TEST_CASE("a value knows its type and size, and a copy is independent") {
  const value original{std::int16_t{5}};
  CHECK(original.type() == pack_type::int16);
  CHECK(original.size_bytes() == 3);
  value copy = original;
  CHECK(copy.increment() == no_error);
  CHECK(to_string(original) == "5");
  CHECK(to_string(copy) == "6");
  CHECK((value{} == value{nothing{}}));

  std::string text;
  CHECK(original.get(text) == pack_errc::wrong_type);
}

TEST_CASE("a value can be taken apart with no knowledge of its type") {
  const auto parts = [](const auto& whole) { return value{whole}.parts(); };
  CHECK((parts(std::tuple{1, "a"s, std::pair{2, 3}}) ==
         std::vector{value{1}, value{"a"}, value{std::pair{2, 3}}}));
  CHECK((parts(std::map<int, bool>{{1, true}}) == std::vector{value{1}, value{true}}));
  CHECK((parts(std::vector{1.5, 2.5}) == std::vector{value{1.5}, value{2.5}}));
  CHECK((parts(suit::spades) == std::vector{value{std::uint8_t{2}}}));
  CHECK(parts("text").empty());
}

TEST_CASE("values are ordered by type, then by content") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector ascending{value{false},
                              value{true},
                              value{-1},
                              value{1},
                              value{256},
                              value{std::int64_t{-5}},
                              value{-infinity},
                              value{0.0},
                              value{infinity},
                              value{std::numeric_limits<double>::quiet_NaN()},
                              value{"a"},
                              value{"ab"},
                              value{"b"},
                              value{"\xff"},
                              value{std::vector{-1, 9}},
                              value{std::vector{2}},
                              value{1s},
                              value{1ms},
                              value{std::optional<int>{}},
                              value{std::optional{0}},
                              value{std::tuple{1}},
                              value{std::tuple{1, 2}},
                              value{std::tuple{2}}};
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    for (std::size_t j = 0; j < ascending.size(); ++j) {
      INFO(fmt::format("{} and {}", ascending[i], ascending[j]));
      CHECK(((ascending[i] <=> ascending[j]) == (i <=> j)));
    }
  }
  CHECK((value{0.0} == value{-0.0}));
}

TEST_CASE_TEMPLATE("arithmetic on bytes agrees with wider arithmetic, or changes nothing", T,
                   std::int8_t, std::uint8_t, std::byte) {
  constexpr int lowest = std::is_signed_v<T> ? -128 : 0;
  for (int a = lowest; a < lowest + 256; ++a) {
    for (int b = lowest; b < lowest + 256; ++b) {
      const auto check = [&](auto operation, int exact) {
        value number{static_cast<T>(a)};
        const std::error_code error = (number.*operation)(value{static_cast<T>(b)});
        const bool fits = exact >= lowest && exact < lowest + 256;
        return (fits ? !error : error == pack_errc::overflow) &&
               number == value{static_cast<T>(fits ? exact : a)};
      };
      INFO(a, " and ", b);
      REQUIRE((check(&value::add, a + b) && check(&value::subtract, a - b) &&
               check(&value::multiply, a * b) && (b == 0 || check(&value::divide, a / b))));
    }
  }
}

TEST_CASE("arithmetic that cannot be done is an error that changes nothing") {
  const auto error = [](auto start, auto operation, auto... operand) {
    value number{start};
    const std::error_code result = (number.*operation)(value{operand}...);
    CHECK((number == value{start}));
    return result;
  };
  using wide = std::numeric_limits<std::int64_t>;
  CHECK(error(1, &value::divide, 0) == pack_errc::division_by_zero);
  CHECK(error(1.0, &value::divide, -0.0) == pack_errc::division_by_zero);
  CHECK(error(wide::min(), &value::divide, std::int64_t{-1}) == pack_errc::overflow);
  CHECK(error(wide::max(), &value::increment) == pack_errc::overflow);
  CHECK(error(0U, &value::decrement) == pack_errc::overflow);
  CHECK(error(3e38F, &value::multiply, 2.0F) == pack_errc::overflow);
  CHECK(error(1, &value::add, 1U) == pack_errc::mixed_types);
  CHECK(error(std::byte{1}, &value::add, std::uint8_t{1}) == pack_errc::mixed_types);
  CHECK(error(std::byte{1}, &value::divide, std::byte{0}) == pack_errc::division_by_zero);
  CHECK(error(std::byte{255}, &value::increment) == pack_errc::overflow);
  CHECK(error(std::byte{0}, &value::decrement) == pack_errc::overflow);
  CHECK(error(1, &value::add, "1") == pack_errc::not_a_number);
  CHECK(error(true, &value::increment) == pack_errc::not_a_number);
  CHECK(value{}.increment() == pack_errc::not_a_number);
}

TEST_CASE("floats do arithmetic, and a value can be its own operand") {
  value number{1.5};
  CHECK(number.multiply(number) == no_error);
  CHECK(number.decrement() == no_error);
  CHECK(number.divide(value{0.5}) == no_error);
  CHECK((number == value{2.5}));
}

TEST_CASE("every type prints through fmt") {
  const auto text = [](const auto& item) { return fmt::format("{}", value{item}); };
  CHECK(text(std::tuple{true, std::byte{0xab}, std::int8_t{-2}, 0.1F}) == "(true, 0xab, -2, 0.1)");
  CHECK(text(from_hex("01 ff")) == "blob(01ff)");
  CHECK(text(std::vector<std::int16_t>{1, -1}) == "int16[1, -1]");
  CHECK(text(std::vector{std::optional{1}, std::optional<int>{}}) == "[some(1), none]");
  CHECK(text(std::map<std::string, suit>{{"a", suit::clubs}, {"b", suit::spades}}) ==
        R"({"a": enum(0), "b": enum(2)})");
  CHECK(text(std::pair{5ms, std::chrono::duration<int, std::ratio<1, 60>>{3}}) ==
        "(5ms, 3[1/60]s)");
  CHECK(text(std::variant<int, point>{point{1, 2}}) == "variant<1>(geo.point#7((1, 2)))");
  CHECK(text(described(1, "a")) == R"(buffer[1, "a"])");
  CHECK(text(packed(pack_mode::compact, true)) == "buffer(f71101000000000001)");
  CHECK(fmt::format("{:>4}", value{42}) == "  42");
}

TEST_CASE("a dump has a line for each item, and escapes what could steer a terminal") {
  std::string text;
  CHECK(dump(described(1, "\x1b[2J\n\"\\\x7f\xc2\x9b").bytes(), text) == no_error);
  CHECK(text == "1\n" + R"("\x1b[2J\n\"\\\x7f\xc2\x9b")"s + "\n");
}

TEST_CASE("a dump gives the items before a fault, and refuses a compact buffer") {
  std::string text;
  CHECK(dump(with_header(pack_mode::described, from_hex("27 63 01 01 24 02 01 01 ee")), text) ==
        pack_errc::malformed);
  CHECK(dump(packed(pack_mode::compact, 1).bytes(), text) == pack_errc::not_described);
  CHECK(text == "#99(true)\n");
}

}  // namespace
}  // namespace weft::sample
