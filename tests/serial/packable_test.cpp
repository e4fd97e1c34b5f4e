#include <limits>
#include <memory>
#include <unordered_map>

#include "pack_support.hpp"
#include "sample_types.hpp"

namespace weft::sample {

struct size_2d {
  std::int16_t width;
  std::int16_t height;
};
struct same_id {};
struct same_name {};
// NOLINTBEGIN(performance-enum-size): the lack of an underlying type is what is tested.
enum loose_colour { loose_red, loose_green };
enum unchecked_colour { unchecked_red };
// NOLINTEND(performance-enum-size)

}  // namespace weft::sample

template <>
struct weft::pack_traits<weft::sample::size_2d> {
  static constexpr std::string_view name = "geo.size";
  static constexpr std::uint32_t id = 300;
};

template <>
struct weft::pack_traits<weft::sample::same_id> {
  static constexpr std::string_view name = "geo.other";
  static constexpr std::uint32_t id = 300;
};

template <>
struct weft::pack_traits<weft::sample::same_name> {
  static constexpr std::string_view name = "geo.size";
  static constexpr std::uint32_t id = 301;
};

template <>
struct weft::pack_traits<weft::sample::loose_colour> {
  static bool is_valid(unsigned raw) { return raw <= sample::loose_green; }
};

namespace weft::sample {
namespace {

struct with_pointer {
  int* address;
};
struct with_view {
  std::vector<std::string_view> words;
};
struct with_constant {
  const int fixed;
};
struct only_optional {
  std::optional<int> number;
};

static_assert(self_contained<scalars> && self_contained<rebuilt> && self_contained<tree>);
static_assert(unpackable<with_view> && !self_contained<with_view>);
static_assert(packable<with_constant> && !unpackable<with_constant>);
static_assert(packable<std::span<const double>> && !unpackable<std::span<const double>>);
static_assert(packable<const char*> && packable<const int&> && !unpackable<const int>);
static_assert(!packable<with_pointer> && !packable<std::vector<with_pointer>>);
static_assert(!packable<std::unique_ptr<int>> && !packable<std::multimap<int, int>>);
static_assert(!packable<wchar_t> && !packable<long double> && !packable<unchecked_colour>);
static_assert(!packable<void> && !packable<std::error_code>);

template <class T>
std::string complaint(const auto& sent) {
  const std::error_code error = error_as<T>(described(sent).bytes());
  CHECK(error == pack_errc::wrong_type);
  return error.message();
}

TEST_CASE("a wrong type is an error that names both types") {
  CHECK(complaint<std::int32_t>("text") == "wrong type: expected int32, found string");
  CHECK(complaint<double>(1.5F) == "wrong type: expected float64, found float32");
  CHECK(complaint<bool>(1) == "wrong type: expected bool, found int32");
  CHECK(complaint<std::vector<double>>(std::vector{1}) ==
        "wrong type: expected array of float64, found array of int32");
  CHECK(complaint<std::span<const std::uint8_t>>(std::vector{1}) ==
        "wrong type: expected array of uint8, found array of int32");
  CHECK(complaint<point>(size_2d{}) == "wrong type: expected geo.point, found geo.size");
  CHECK(complaint<point>(std::pair{1, 2}) == "wrong type: expected geo.point, found tuple");
}

TEST_CASE_TEMPLATE("an integer unpacks into another width exactly when it fits", T, std::int8_t,
                   std::uint8_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t) {
  const auto check = [](auto sent) {
    T one = 1;
    std::vector<T> several{1};
    const std::error_code error = unpack(described(sent).bytes(), one);
    CHECK(unpack(described(std::array{sent, sent}).bytes(), several) == error);
    if (std::in_range<T>(sent)) {
      CHECK(std::cmp_equal(one, sent));
      CHECK(several == std::vector{one, one});
    } else {
      CHECK(error == pack_errc::out_of_range);
      CHECK(several == std::vector{one});
    }
  };
  for (const int edge : {-129, -128, -1, 0, 127, 128, 255, 256}) {
    check(static_cast<std::int16_t>(edge));
  }
  check(std::numeric_limits<std::int64_t>::min());
  check(std::numeric_limits<std::uint32_t>::max());
  check(std::numeric_limits<std::uint64_t>::max());
}

TEST_CASE("another number of fields or another unit is an error") {
  using namespace std::chrono;
  CHECK(error_as<std::pair<int, int>>(described(std::tuple{1}).bytes()) == pack_errc::wrong_count);
  CHECK(error_as<std::array<int, 2>>(described(std::vector{1}).bytes()) == pack_errc::wrong_count);
  CHECK(error_as<seconds>(described(milliseconds{1}).bytes()) == pack_errc::wrong_unit);
  CHECK(unpacked<seconds>(described(duration<std::int8_t>{3})).count() == 3);
}

TEST_CASE("a type's traits can refuse a value") {
  for (const pack_mode mode : both_modes) {
    CHECK(error_as<percent>(packed(mode, percent{101}).bytes()) == pack_errc::invalid_value);
    CHECK(error_as<suit>(packed(mode, suit{3}).bytes()) == pack_errc::invalid_value);
    CHECK(error_as<loose_colour>(packed(mode, level{2}).bytes()) == pack_errc::invalid_value);
    CHECK(unpacked<loose_colour>(packed(mode, loose_green)) == loose_green);
  }
}

TEST_CASE("a second type with the same id or name is an error") {
  CHECK(register_type<size_2d>() == no_error);
  CHECK(register_type<size_2d>() == no_error);
  CHECK(register_type<same_id>() == pack_errc::type_clash);
  CHECK(register_type<same_name>() == pack_errc::type_clash);
  CHECK(thrown_by([] { described(same_id{}); }) == pack_errc::type_clash);
  CHECK(error_as<same_id>(described(size_2d{}).bytes()) == pack_errc::type_clash);
}

TEST_CASE("types of one shape stand in for one another") {
  using hashed = std::unordered_map<std::string, int>;
  const std::array numbers{1.0, 2.0};
  const char* const text = "text";
  CHECK(unpacked<std::vector<double>>(described(std::span{numbers})) == std::vector{1.0, 2.0});
  CHECK(unpacked<std::string>(described(text)) == "text");
  CHECK(unpacked<only_optional>(described(std::tuple{std::optional{4}})).number == 4);
  CHECK(unpacked<hashed>(described(std::map<std::string, int>{{"a", 1}})) == hashed{{"a", 1}});
}

TEST_CASE("elements too large to rehearse still unpack whole or not at all") {
  using pages = std::vector<std::array<std::uint8_t, 2000>>;
  const pages sent{{1, 2}, {3, 4}};
  pages target;
  bool after = false;
  CHECK(unpack(described(sent, 5).bytes(), target, after) == pack_errc::wrong_type);
  CHECK(target.empty());
  CHECK(unpack(described(sent, true).bytes(), target, after) == no_error);
  CHECK(target == sent);
}

}  // namespace
}  // namespace weft::sample
