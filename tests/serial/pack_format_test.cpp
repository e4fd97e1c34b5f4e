#include <fstream>
#include <map>

#include "pack_support.hpp"
#include "sample_types.hpp"

namespace weft::sample {
namespace {

/// The byte vectors of the format's page. Each can be checked once.
class documented_vectors {
 public:
  documented_vectors() {
    std::ifstream page{WEFT_PACK_FORMAT_PAGE};
    std::string line;
    while (std::getline(page, line) && line != "## Byte vectors") continue;
    while (std::getline(page, line)) {
      std::istringstream row{line};
      std::array<std::string, 4> cells;
      for (std::string& cell : cells) std::getline(row, cell, '`');
      if (!line.starts_with("| ") || cells[1].empty()) continue;
      rows_[line.substr(2, line.find(" |") - 2)] = {from_hex(cells[1]), from_hex(cells[3])};
    }
  }

  [[nodiscard]] std::size_t unchecked() const { return rows_.size(); }

  std::array<byte_vector, 2> take(const std::string& name) {
    const auto row = rows_.extract(name);
    REQUIRE(!row.empty());
    return row.mapped();
  }

  template <class T>
  void check(const std::string& name, const T& item) {
    INFO(name);
    const auto row = take(name);
    for (const pack_mode mode : both_modes) {
      const byte_vector bytes = with_header(mode, row.at(static_cast<std::size_t>(mode)));
      CHECK(packed(mode, item).unload() == bytes);
      auto found = T();
      CHECK(unpack(bytes, found) == no_error);
      CHECK((found == item));
    }
  }

 private:
  std::map<std::string, std::array<byte_vector, 2>> rows_;
};

TEST_CASE("both modes pack and unpack exactly the bytes on the format's page") {
  using namespace std::literals;
  documented_vectors page;

  const auto empty = page.take("no items");
  const auto two = page.take(R"(uint16 513, then "hi")");
  for (const pack_mode mode : both_modes) {
    const auto column = static_cast<std::size_t>(mode);
    CHECK(std::ranges::equal(pack_buffer{mode}.bytes(), empty.at(column)));
    CHECK(packed(mode, std::uint16_t{513}, "hi").unload() == two.at(column));
  }

  page.check("true", true);
  page.check("byte 0xab", std::byte{0xab});
  page.check("char 'A'", 'A');
  page.check("int8 -2", std::int8_t{-2});
  page.check("int16 -2", std::int16_t{-2});
  page.check("int32 -2", std::int32_t{-2});
  page.check("int64 -2", std::int64_t{-2});
  page.check("uint8 1", std::uint8_t{1});
  page.check("uint16 0x0102", std::uint16_t{0x0102});
  page.check("uint32 0x01020304", std::uint32_t{0x01020304});
  page.check("uint64 0x0102030405060708", std::uint64_t{0x0102030405060708});
  page.check("float 1.5", 1.5F);
  page.check("double -2.5", -2.5);
  page.check(R"(string "weft")", "weft"s);
  page.check("vector of byte 1, 2", from_hex("01 02"));
  page.check("std::array of byte 1, 2", std::array{std::byte{1}, std::byte{2}});
  page.check("compact buffer holding true", packed(pack_mode::compact, true));
  page.check("vector of int16 1, -1", std::vector<std::int16_t>{1, -1});
  page.check("std::array of int16 1, -1", std::array<std::int16_t, 2>{1, -1});
  page.check("enum of uint8 2", suit::spades);
  page.check("int64 5 ms", 5ms);
  page.check("empty optional", std::optional<bool>{});
  page.check("optional true", std::optional{true});
  page.check("variant, alternative 1, uint8 9", std::variant<bool, std::uint8_t>{std::uint8_t{9}});
  page.check(R"(pair of true, "a")", std::pair{true, "a"s});
  page.check("empty struct", nothing{});
  page.check(R"(vector of string "a", "")", std::vector{"a"s, ""s});
  page.check("vector of bool true, false", std::vector{true, false});
  page.check("std::array of bool true, false", std::array{true, false});
  page.check(R"(map of "a" to uint8 1)", std::map<std::string, std::uint8_t>{{"a", 1}});
  page.check("struct with id 7 of int16 1, 2", point{1, 2});
  page.check("value holding uint8 9", value{std::uint8_t{9}});
  CHECK(page.unchecked() == 0);
}

}  // namespace
}  // namespace weft::sample
