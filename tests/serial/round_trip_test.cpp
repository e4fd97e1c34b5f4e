#include <bit>
#include <random>

#include <weft/dump.hpp>

#include "pack_support.hpp"
#include "sample_types.hpp"

namespace weft::sample {
namespace {

class generator {
 public:
  explicit generator(std::uint64_t seed) : random_{seed} {}

  void fill(scalars& to) {
    to = {coin(),
          any<std::byte>(),
          any<char>(),
          {any<std::int8_t>(), any<std::int16_t>(), any<std::int32_t>(), any<std::int64_t>()},
          {any<std::uint8_t>(), any<std::uint16_t>(), any<std::uint32_t>(), any<std::uint64_t>()},
          {static_cast<float>(real()), real()},
          static_cast<suit>(below(3)),
          any<level>(),
          std::chrono::milliseconds{any<std::int64_t>()}};
  }

  void fill(sequences& to) {
    to.text = text();
    to.blob = many([&] { return any<std::byte>(); });
    to.numbers = many([&] { return any<std::int32_t>(); });
    to.bits = many([&] { return coin(); });
    to.empties.resize(size());
    to.triple = {any<std::uint16_t>(), any<std::uint16_t>(), any<std::uint16_t>()};
    to.names = {text(), text()};
    if (coin()) to.note = text();
    if (coin()) to.choice = point{any<std::int16_t>(), any<std::int16_t>()};
    if (coin()) to.choice = text();
  }

  void fill(rebuilt& to) {
    to.table.clear();
    for (std::size_t i = below(4); i > 0; --i) to.table[text()] = many([&] { return real(); });
    to.shares = many([&] { return percent{static_cast<std::uint8_t>(below(101))}; });
    to.inner = packed(both_modes.at(below(2)), text(), real());
    to.anything = coin() ? value{make<scalars>()} : value{make<tree>()};
  }

  void fill(tree& to, std::size_t widest = 5) {
    to.children.resize(below(widest));
    for (tree& child : to.children) fill(child, widest - 1);
  }

  template <class T>
  T make() {
    T made;
    fill(made);
    return made;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool coin() { return below(2) == 0; }
  /// Now and then on either side of where a count takes a second byte.
  std::size_t size() { return below(16) == 0 ? 126 + below(4) : below(20); }
  double real() { return static_cast<double>(any<std::int64_t>()) / 1024; }

  /// Every magnitude, of either sign.
  template <class T>
  T any() {
    const auto bits = std::bit_cast<std::int64_t>(random_());
    return static_cast<T>(bits >> below(64));
  }

  template <class Make>
  std::vector<std::invoke_result_t<Make>> many(Make make_one) {
    std::vector<std::invoke_result_t<Make>> all(size());
    std::generate(all.begin(), all.end(), make_one);
    return all;
  }

  std::string text() {
    const auto letters = many([&] { return any<char>(); });
    return {letters.begin(), letters.end()};
  }

  std::mt19937_64 random_;
};

TEST_CASE_TEMPLATE("random values come back equal", T, scalars, sequences, rebuilt, tree) {
  T reused;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const T sent = generator{seed}.make<T>();
    const pack_buffer buffer = packed(both_modes.at(seed % 2), sent);
    REQUIRE(unpack(buffer.bytes(), reused) == no_error);
    REQUIRE((reused == sent));
    REQUIRE((unpacked<T>(buffer) == sent));

    const auto untyped = unpacked<value>(described(sent));
    REQUIRE((described(untyped) == described(sent)));
    REQUIRE((untyped == value{sent}));
    T through_value;
    REQUIRE(untyped.get(through_value) == no_error);
    REQUIRE((through_value == sent));
  }
}

TEST_CASE_TEMPLATE("every truncation is refused and changes nothing", T, scalars, sequences,
                   rebuilt, tree) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    generator random{seed};
    const pack_mode mode = both_modes.at(seed % 2);
    const T before = random.make<T>();
    const byte_vector whole = packed(mode, random.make<T>()).unload();
    T target = before;
    for (std::size_t size = 0; size < whole.size(); ++size) {
      CAPTURE(size);
      // Copies, so that a sanitizer sees a read past the cut.
      const byte_vector cut{whole.data(), whole.data() + size};
      REQUIRE(unpack(cut, target) == pack_errc::truncated);
      if (size <= serial::header_bytes) continue;

      // The items must notice too, under a header that agrees with the cut.
      const byte_vector mended = with_header(mode, std::span{cut}.subspan(serial::header_bytes));
      REQUIRE(unpack(mended, target) == pack_errc::truncated);
      REQUIRE((target == before));
      if (mode == pack_mode::described) REQUIRE(error_as<value>(mended) == pack_errc::truncated);
    }
  }
}

TEST_CASE("a buffer cut between two items is refused") {
  const pack_buffer buffer = described(1, 2);
  const auto cut = buffer.bytes().first(described(1).bytes_used());
  std::string text;
  CHECK(pack_reader{cut}.error() == pack_errc::truncated);
  CHECK(dump(cut, text) == pack_errc::truncated);
}

}  // namespace
}  // namespace weft::sample
