#include <memory>
#include <set>
#include <unordered_map>

#include "pack_support.hpp"
#include "sample_types.hpp"
#include "watched_heap.hpp"

namespace weft::sample {

/// Copies a view.
struct label {
  std::string text;
};

/// Keeps its packed form on the heap.
struct boxed_page {
  using page = std::optional<std::array<char, 500>>;
  std::shared_ptr<page> inside;
};

/// Takes much more than its packed form, and says so.
struct number_set {
  std::set<std::uint16_t> numbers;
};

}  // namespace weft::sample

template <>
struct weft::pack_traits<weft::sample::label> {
  static std::string_view to_packed(const sample::label& from) { return from.text; }
  static std::optional<sample::label> from_packed(std::string_view text) {
    return sample::label{std::string{text}};
  }
};

template <>
struct weft::pack_traits<weft::sample::boxed_page> {
  using page = sample::boxed_page::page;
  static page to_packed(const sample::boxed_page& from) {
    return from.inside ? *from.inside : page{};
  }
  static std::optional<sample::boxed_page> from_packed(const page& inside) {
    return sample::boxed_page{std::make_shared<page>(inside)};
  }
};

template <>
struct weft::pack_traits<weft::sample::number_set> {
  using list = std::vector<std::uint16_t>;
  static list to_packed(const sample::number_set& from) {
    return {from.numbers.begin(), from.numbers.end()};
  }
  static std::optional<sample::number_set> from_packed(const list& numbers) {
    return sample::number_set{{numbers.begin(), numbers.end()}};
  }
  static std::size_t heap_bytes(const list& numbers) { return 48 * numbers.size(); }
};

namespace weft::sample {
namespace {

/// The most heap that `action` holds at once.
std::size_t peak_of(auto action) {
  const std::size_t before = watched_heap.peak_bytes = watched_heap.live_bytes;
  action();
  return watched_heap.peak_bytes - before;
}

/// The charge covers the real heap without being far above it, and is exactly the budget needed,
/// whether the target is new or reused.
template <class T>
void check_charge_as(const pack_buffer& buffer) {
  std::error_code error;
  pack_reader reader{buffer.bytes()};
  auto target = T();
  const std::size_t peak = peak_of([&] { target = reader.unpack_last_as<T>(error); });
  REQUIRE(error == no_error);
  const std::size_t charge = reader.bytes_charged();
  CHECK(charge >= peak);
  CHECK(charge <= 5 * peak);
  CHECK(unpack(buffer.bytes(), unpack_budget{charge}, target) == no_error);
  CHECK(unpack(buffer.bytes(), unpack_budget{charge - 1}, target) == pack_errc::over_budget);

  for (const std::size_t bytes : {std::size_t{0}, charge / 2, charge - 1}) {
    const unpack_budget budget{bytes};
    CHECK(peak_of([&] { (void)unpack_as<T>(buffer.bytes(), budget, error); }) <= bytes);
    CHECK(error == pack_errc::over_budget);
    auto kept = T();
    CHECK(peak_of([&] { error = unpack(buffer.bytes(), budget, kept); }) <= bytes);
    CHECK(error == pack_errc::over_budget);
    CHECK((described(kept) == described(T())));
  }
}

template <class T>
void check_charge(const T& sent) {
  for (const pack_mode mode : both_modes) check_charge_as<T>(packed(mode, sent));
}

template <class T>
void check_charge_of_many(const T& element) {
  check_charge(std::vector<T>(100, element));
}

TEST_CASE("strings and vectors are charged what they take") {
  for (const std::size_t size : {0U, 15U, 16U, 31U, 1000U})
    check_charge_of_many(std::string(size, 'x'));
  check_charge_of_many(byte_vector(1));
  check_charge_of_many(std::vector<double>(50));
  check_charge(std::vector<bool>(10'000));
  check_charge_as<std::vector<std::int64_t>>(described(std::vector<std::int8_t>(1000)));
  check_charge(tree{std::vector(20, tree{std::vector<tree>(3)})});
}

TEST_CASE("optionals and variants of large things are charged what they take") {
  check_charge_of_many(std::optional<std::array<char, 500>>{});
  check_charge_of_many(std::variant<bool, std::array<char, 1100>>{});
}

TEST_CASE_TEMPLATE("maps are charged what they take", Map, std::map<int, std::string>,
                   std::unordered_map<int, bool>, std::unordered_map<int, std::string>) {
  Map map;
  for (int key = 0; key < 300; ++key) {
    map[key];
    check_charge(map);
  }
}

TEST_CASE("values, nested buffers and converted types are charged what they take") {
  check_charge_of_many(value{true});
  check_charge_of_many(value{std::string(500, 'x')});
  check_charge_of_many(pack_buffer{});
  check_charge_of_many(described(std::string(500, 'x')));
  check_charge_of_many(percent{1});
  check_charge_of_many(label{std::string(500, 'x')});
  check_charge_of_many(boxed_page{});
  check_charge_of_many(number_set{{1, 2, 3, 4, 5, 6, 7, 8}});
}

TEST_CASE("a list of empty strings is refused before anything is allocated") {
  const pack_buffer buffer = packed(pack_mode::compact, std::vector<std::string_view>(100'000));
  std::error_code error;
  pack_reader reader{buffer.bytes(), unpack_budget{8 * buffer.bytes_used()}};
  CHECK(peak_of([&] { (void)reader.unpack_last_as<std::vector<std::string>>(error); }) == 0);
  CHECK(error == pack_errc::over_budget);
  CHECK(error.message().contains("raise the budget"));
  CHECK(reader.bytes_charged() == 0);

  reader.set_budget({});
  CHECK(reader.unpack_last_as<std::vector<std::string>>(error).size() == 100'000);
}

TEST_CASE("the items of one unpack share a budget, and each unpack has all of it") {
  const std::string text(1000, 'x');
  pack_buffer buffer = described(text, text);
  const unpack_budget budget{1500};
  std::string first = "old";
  std::string second;

  pack_reader reader{buffer.bytes(), budget};
  CHECK(reader.unpack(first, second) == pack_errc::over_budget);
  CHECK(buffer.unpack(budget, first, second) == pack_errc::over_budget);
  CHECK(first == "old");
  for (int item = 0; item < 2; ++item) {
    CHECK(reader.unpack(first) == no_error);
    CHECK(buffer.unpack(budget, first) == no_error);
  }
  CHECK(value{text}.get(budget, second) == no_error);
  CHECK(value{text}.get(unpack_budget{999}, second) == pack_errc::over_budget);
}

TEST_CASE("numbers, views and short strings need no budget") {
  std::tuple<scalars, std::string_view, std::string, std::vector<int>> target{
      {}, "a view of any length", "short", {}};
  const pack_buffer buffer = described(target);
  CHECK(unpack(buffer.bytes(), unpack_budget{0}, target) == no_error);
}

TEST_CASE("a reused vector grows no further than its charge") {
  const pack_buffer buffer = described(std::vector<std::string>(1001));
  std::vector<std::string> target(1000);
  pack_reader reader{buffer.bytes()};
  const std::size_t peak = peak_of([&] { std::ignore = reader.unpack(target); });
  CHECK(peak <= reader.bytes_charged());
}

}  // namespace
}  // namespace weft::sample
