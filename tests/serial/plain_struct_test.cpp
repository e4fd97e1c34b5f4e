#include <any>

#include "pack_support.hpp"
#include "sample_types.hpp"

namespace weft::shapes {

struct empty {};
struct one {
  int a;
};
struct two {
  int a, b;
};
struct needs_argument {
  explicit needs_argument(int from) : a{from} {}
  int a;
};

struct base_and_field : one {
  int b;
};
struct empty_base_and_field : empty {
  int a;
};
struct only_empty_base : empty {};
struct only_wide_base : two {};
struct two_bases : one, two {};
struct deep_base : base_and_field {};
struct class_base : std::string {
  int b;
};
struct base_without_default : needs_argument {
  int b;
};

struct only_array {
  int a[3];
};
struct array_between {
  std::string a;
  char b[8];
  int c;
};
struct array_of_structs {
  two a[2];
  int b;
};
struct array_without_default {
  needs_argument a[2];
};
struct matrix {
  double a[2][2];
};
struct long_array {
  char a[100];
};

struct only_bits {
  unsigned a : 3;
};
struct bits_between {
  std::string a;
  unsigned b : 1;
  int c;
};
struct constant_bits {
  const unsigned a : 3;
  int b;
};

struct anonymous_union {
  int a;
  union {
    int b;
    float c;
  };
};
struct with_any {
  std::any a;
  int b;
};
struct ends_with_any {
  int a;
  std::any b;
};

struct wrapper : one {};
struct wrapped_twice : wrapper {};
struct tagged : empty, two {};
struct padded {
  int a;
  int : 8;
  int b;
};
struct holder {
  wrapper a;
  std::array<two, 2> b;
  std::optional<one> c;
  std::variant<int, one> d;
  value e;
  empty f;
};
struct with_reference {
  const std::string& a;
  int b;
};

union converted_union {
  int a;
};
struct converted_bits : one {
  unsigned b : 3;
};
// NOLINTBEGIN(google-explicit-constructor, bugprone-forwarding-reference-overload)
struct greedy {
  greedy() = default;
  greedy(auto&& /*anything*/) {}
};
/// Its constructor ties with any conversion to it, so the count of fields stops before it.
struct uncountable {
  uncountable() = default;
  uncountable(const auto& /*anything*/) {}
};
// NOLINTEND(google-explicit-constructor, bugprone-forwarding-reference-overload)
struct with_uncountable {
  uncountable a;
  int b;
};
struct with_converted {
  greedy a;
  converted_union b;
  converted_bits c;
};

}  // namespace weft::shapes

template <>
struct weft::pack_traits<weft::shapes::converted_union> {
  static int to_packed(shapes::converted_union from) { return from.a; }
};

template <>
struct weft::pack_traits<weft::shapes::converted_bits> {
  static int to_packed(shapes::converted_bits from) { return from.a; }
};

template <>
struct weft::pack_traits<weft::shapes::greedy> {
  static int to_packed(shapes::greedy /*from*/) { return 0; }
};

namespace weft::shapes {
namespace {

template <class T>
struct around {
  int before;
  T inside;
};

template <class... T>
constexpr bool all_refused = (!(packable<T> || unpackable<T> || self_contained<T>) && ...);

template <class... T>
constexpr bool refused_anywhere =
    (all_refused<T, std::vector<T>, std::optional<T>, around<T>, std::array<T, 2>,
                 std::map<int, std::variant<int, T>>> &&
     ...);

static_assert(
    refused_anywhere<base_and_field, empty_base_and_field, only_empty_base, only_wide_base,
                     two_bases, deep_base, class_base, base_without_default>);
static_assert(refused_anywhere<only_array, array_between, array_of_structs, array_without_default,
                               matrix, long_array>);
static_assert(refused_anywhere<only_bits, bits_between, constant_bits>);
static_assert(refused_anywhere<anonymous_union, with_any, ends_with_any, with_uncountable>);

static_assert(self_contained<empty> && self_contained<padded> && self_contained<holder>);
static_assert(packable<with_reference> && packable<with_converted>);

TEST_CASE("a struct that only wraps a base packs as that base") {
  using sample::described;
  CHECK((described(wrapper{{1}}) == described(one{1})));
  CHECK((described(tagged{{}, {1, 2}}) == described(two{1, 2})));
  CHECK(sample::unpacked<wrapped_twice>(described(one{1})).a == 1);
}

}  // namespace
}  // namespace weft::shapes
