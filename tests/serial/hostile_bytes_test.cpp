#include <unordered_map>

#include <weft/dump.hpp>

#include "pack_support.hpp"
#include "sample_types.hpp"

namespace weft::sample {
namespace {

template <class T>
std::error_code compact_error(const std::string& hex) {
  return error_as<T>(with_header(pack_mode::compact, from_hex(hex)));
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (; times > 0; --times) all += text;
  return all;
}

tree chain_of(std::size_t nodes) {
  tree root;
  for (tree* last = &root; nodes > 1; --nodes) last = &last->children.emplace_back();
  return root;
}

struct counted_tree {
  counted_vector<counted_tree> children;
};

TEST_CASE("a bad header says what is wrong with it") {
  const auto error = [](const char* hex) { return error_as<bool>(from_hex(hex)); };
  CHECK(error("7b 7d") == pack_errc::not_a_buffer);
  CHECK(error("f7 00 00 00 00 00 00 00") == pack_errc::not_a_buffer);
  CHECK(error("f7 12 00 00 00 00 00 00") == pack_errc::not_a_buffer);
  CHECK(error("f7 20 00 00 00 00 00 00") == pack_errc::unknown_version);
  CHECK(error("f7 11 ff ff ff ff ff ff 01") == pack_errc::truncated);
  CHECK(error("f7 11 01 00 00 00 00 00 01 01") == pack_errc::trailing_bytes);
  CHECK(compact_error<pack_buffer>("02 7b 7d") == pack_errc::not_a_buffer);
}

TEST_CASE("flags, counts and indices that weft never writes are refused") {
  CHECK(compact_error<bool>("02") == pack_errc::malformed);
  CHECK(compact_error<std::vector<bool>>("02 01 ff") == pack_errc::malformed);
  CHECK(compact_error<std::optional<bool>>("02 01") == pack_errc::malformed);
  CHECK(compact_error<std::variant<bool, char>>("02 01") == pack_errc::invalid_value);
  CHECK(compact_error<std::string>("80 00") == pack_errc::malformed);
  CHECK(compact_error<std::string>(repeated("ff ", 9) + "02") == pack_errc::malformed);
  for (const char* hex : {"00", "ff", "01 02", "13 10 00", "20 0b 00 00 00 00", "21 01 00 07 01",
                          "27 80 80 80 80 10 01 01"}) {
    INFO(std::string{hex});
    CHECK(error_as<value>(with_header(pack_mode::described, from_hex(hex))) ==
          pack_errc::malformed);
  }
}

TEST_CASE("a count beyond the bytes allocates nothing") {
  counted_bytes = 0;
  // The last would wrap to 8 bytes if it were multiplied by the size of a double.
  for (const std::string& count :
       {std::string{"09 "}, repeated("ff ", 9) + "01 ", "81 " + repeated("80 ", 7) + "20 "}) {
    const std::string hex = count + repeated("00 ", 8);
    CHECK(compact_error<counted_vector<double>>(hex) == pack_errc::truncated);
    CHECK(compact_error<counted_vector<nothing>>(hex) == pack_errc::truncated);
    CHECK(compact_error<counted_vector<std::array<int, 0>>>(hex) == pack_errc::truncated);
    CHECK(compact_error<std::map<int, nothing>>(hex) == pack_errc::truncated);
  }
  CHECK(counted_bytes == 0);
}

TEST_CASE("nested lists cannot each allocate for the same bytes") {
  const auto bytes =
      with_header(pack_mode::compact, from_hex(repeated("e8 07 ", 50) + repeated("00 ", 1000)));
  counted_bytes = 0;
  std::error_code error;
  CHECK(unpack_as<counted_tree>(bytes, error).children.empty());
  CHECK(error == pack_errc::truncated);
  CHECK(counted_bytes <= bytes.size() * sizeof(counted_tree));
}

TEST_CASE("packing and unpacking stop at the same depth") {
  // A node is two levels: its struct and its vector.
  const tree deepest = chain_of(max_pack_nesting / 2);
  for (const pack_mode mode : both_modes) {
    pack_buffer buffer = packed(mode, deepest);
    CHECK((unpacked<tree>(buffer) == deepest));
    CHECK(thrown_by([&] { buffer.pack(std::string(999, 'x'), std::tie(deepest)); }) ==
          pack_errc::too_deep);
    CHECK(thrown_by([&] { buffer.pack(std::optional{value{deepest}}); }) == pack_errc::too_deep);
    CHECK((buffer == packed(mode, deepest)));
  }
  CHECK(error_as<value>(described(deepest).bytes()) == no_error);
  CHECK(compact_error<tree>(repeated("01 ", max_pack_nesting / 2) + "00") == pack_errc::too_deep);
  const auto optionals = from_hex(repeated("22 01 ", max_pack_nesting) + "22 00");
  CHECK(error_as<value>(with_header(pack_mode::described, optionals)) == pack_errc::too_deep);
}

TEST_CASE("printing stops opening nested buffers at the depth limit") {
  pack_buffer buffer;
  for (int i = 0; i < 1000; ++i) buffer = described(buffer);
  std::string text;
  CHECK(dump(buffer.bytes(), text) == no_error);
  CHECK(text.starts_with(repeated("buffer[", max_pack_nesting) + "buffer(f710"));
}

TEST_CASE("a map with a key twice is refused and changes nothing") {
  const auto bytes = with_header(pack_mode::compact, from_hex("02 05 00 05 01"));
  std::map<char, bool> target{{'a', true}};
  CHECK(unpack(bytes, target) == pack_errc::duplicate_key);
  CHECK(target == std::map<char, bool>{{'a', true}});
  CHECK(error_as<std::unordered_map<char, bool>>(bytes) == pack_errc::duplicate_key);
}

TEST_CASE("keys chosen to share a hash bucket are refused") {
  using hashed = std::unordered_map<std::uint64_t, bool>;
  std::map<std::uint64_t, bool> ordinary;
  for (std::uint64_t key = 0; key < 5000; ++key) ordinary[key] = true;
  const std::size_t buckets = unpacked<hashed>(described(ordinary)).bucket_count();

  std::map<std::uint64_t, bool> chosen;
  for (std::uint64_t key = 0; key < 5000; ++key) chosen[key * buckets] = true;
  CHECK(error_as<hashed>(described(chosen).bytes()) == pack_errc::colliding_keys);
}

}  // namespace
}  // namespace weft::sample
