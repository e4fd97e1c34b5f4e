#include <cstring>
#include <numeric>

#include "pack_support.hpp"
#include "sample_types.hpp"

namespace weft::sample {
namespace {

TEST_CASE("packing and unpacking have independent positions") {
  pack_buffer buffer;
  CHECK(buffer.bytes_allocated() == 0);
  buffer.pack(1, 2);
  CHECK(buffer.bytes_used() == 18);
  CHECK(buffer.bytes_allocated() >= 18);

  std::array<int, 3> got{};
  CHECK(buffer.unpack(got[0]) == no_error);
  CHECK(buffer.bytes_left() == 5);
  buffer.pack(3);
  CHECK(buffer.unpack(got[1], got[2]) == no_error);
  CHECK(got == std::array{1, 2, 3});
  CHECK(buffer.unpack(got[0]) == pack_errc::end_of_buffer);
  buffer.rewind();
  CHECK(buffer.bytes_left() == 15);
}

TEST_CASE("a failed unpack of several items changes none, and can be tried again") {
  pack_buffer buffer = described("new", 300);
  std::string text = "old";
  std::uint8_t narrow = 9;
  CHECK(buffer.unpack(text, narrow) == pack_errc::out_of_range);
  CHECK(text == "old");
  CHECK(narrow == 9);
  std::uint16_t wide = 0;
  CHECK(buffer.unpack(text, wide) == no_error);
  CHECK(wide == 300);
}

TEST_CASE_TEMPLATE("a null C string is an error that appends nothing", T, const char*, char*) {
  std::string text = "text";
  const T present = text.data();
  const T absent = nullptr;
  for (const pack_mode mode : both_modes) {
    pack_buffer buffer = packed(mode, present);
    CHECK(thrown_by([&] { buffer.pack(1, absent); }) == pack_errc::null_string);
    CHECK(thrown_by([&] { buffer.pack(std::vector{present, absent}); }) == pack_errc::null_string);
    CHECK((buffer == packed(mode, text)));
  }
  CHECK(thrown_by([&] { return value{absent}; }) == pack_errc::null_string);
}

TEST_CASE("peek gives the next type and count, and consumes nothing") {
  const auto first = [](const auto& item) {
    const pack_buffer buffer = described(item);
    item_info next;
    CHECK(buffer.peek(next) == no_error);
    CHECK(buffer.bytes_left() == buffer.bytes_used() - serial::header_bytes);
    return next;
  };
  CHECK(first(1.5) == item_info{pack_type::float64, 1});
  CHECK(first("four") == item_info{pack_type::string, 4});
  CHECK(first(std::vector<float>(300)) == item_info{pack_type::array, 300, pack_type::float32});
  CHECK(first(std::map<int, int>{{1, 2}}) == item_info{pack_type::map, 1});
  CHECK(first(point{}) == item_info{pack_type::named, 1, pack_type::none, 7});

  item_info next;
  CHECK(pack_buffer{}.peek(next) == pack_errc::end_of_buffer);
  CHECK(packed(pack_mode::compact, 1).peek(next) == pack_errc::not_described);
}

TEST_CASE("load and unload move the bytes without copying them") {
  pack_buffer first = packed(pack_mode::compact, "text");
  const std::byte* const memory = first.bytes().data();
  byte_vector bytes = first.unload();
  CHECK(bytes.data() == memory);
  CHECK((first == pack_buffer{pack_mode::compact}));

  pack_buffer second;
  CHECK(second.load(std::move(bytes)) == no_error);
  CHECK(second.bytes().data() == memory);
  second.pack(5);
  CHECK((second == packed(pack_mode::compact, "text", 5)));

  CHECK(second.load(from_hex("01 02")) == pack_errc::not_a_buffer);
  CHECK(second.bytes().data() == memory);
}

TEST_CASE("a copy keeps the position, and a move leaves an empty buffer") {
  std::array buffers{described(1, 2), pack_buffer{}, pack_buffer{}};
  int number = 0;
  CHECK(buffers[0].unpack(number) == no_error);
  buffers[1] = buffers[0];
  buffers[2] = std::move(buffers[0]);
  CHECK((buffers[0] == pack_buffer{}));
  CHECK(buffers[1].unpack(number) == no_error);
  CHECK(number == 2);
  CHECK(buffers[2].bytes_left() == 5);
}

TEST_CASE("views point into the bytes") {
  for (const pack_mode mode : both_modes) {
    const pack_buffer buffer =
        packed(mode, "text", from_hex("01"), std::vector<std::uint8_t>{7, 8});
    std::string_view text;
    std::span<const std::byte> blob;
    std::span<const std::uint8_t> octets;
    REQUIRE(unpack(buffer.bytes(), text, blob, octets) == no_error);
    CHECK(text == "text");
    CHECK(std::ranges::equal(blob, from_hex("01")));
    CHECK(std::as_bytes(octets).data() == buffer.bytes().last(2).data());
  }
}

TEST_CASE("a buffer can be packed into itself, whether or not it must grow") {
  for (std::size_t size = 0; size < 300; size += 7) {
    pack_buffer buffer = described(std::string(size, 'x'));
    const pack_buffer before = buffer;
    std::string_view view;
    REQUIRE(buffer.unpack(view) == no_error);
    buffer.pack(view, buffer, buffer, view);
    const std::string text(size, 'x');
    CHECK((buffer == described(text, text, before, before, text)));
  }
}

TEST_CASE("a nested buffer can be unpacked into the buffer that holds it") {
  pack_buffer buffer = described(packed(pack_mode::compact, 5));
  REQUIRE(buffer.unpack(buffer) == no_error);
  CHECK((buffer == packed(pack_mode::compact, 5)));
  CHECK(buffer.bytes_left() == 4);
}

/// Unpacks `sent` into a target that holds the packed bytes in the blob that `blob_of` finds.
template <class T>
void check_unpacks_over_its_bytes(const T& sent, auto blob_of) {
  for (const pack_mode mode : both_modes) {
    auto target = T();
    auto& blob = blob_of(target);
    const pack_buffer buffer = packed(mode, sent, std::string(100, 't'));
    blob.resize(buffer.bytes_used());
    std::memcpy(blob.data(), buffer.bytes().data(), blob.size());
    std::string after;
    CHECK(unpack(std::as_bytes(std::span{blob}), target, after) == no_error);
    CHECK((target == sent));
    CHECK(after == std::string(100, 't'));
  }
}

TEST_CASE("the bytes may belong to the target") {
  const byte_vector blob(40, std::byte{0xff});
  check_unpacks_over_its_bytes(sequences{.blob = blob, .note = "note"},
                               [](auto& to) -> auto& { return to.text; });
  check_unpacks_over_its_bytes(sequences{.numbers = std::vector(50, -1)},
                               [](auto& to) -> auto& { return to.names[1]; });
  check_unpacks_over_its_bytes(std::vector<byte_vector>{},
                               [](auto& to) -> auto& { return to.emplace_back(); });
  check_unpacks_over_its_bytes(std::optional<byte_vector>{},
                               [](auto& to) -> auto& { return to.emplace(); });
  check_unpacks_over_its_bytes(std::variant<int, byte_vector>{},
                               [](auto& to) -> auto& { return to.template emplace<1>(); });
  check_unpacks_over_its_bytes(std::vector<std::map<int, byte_vector>>{},
                               [](auto& to) -> auto& { return to.emplace_back()[0]; });
}

TEST_CASE("the bytes may lie inside the target itself") {
  // Wider integers take more room unpacked than packed, so they would overrun what follows them.
  std::pair<std::array<std::int64_t, 50>, std::string> target;
  const pack_buffer buffer = described(std::pair{std::vector<std::int8_t>(50, -1), "text"});
  const auto bytes = std::as_writable_bytes(std::span{target.first}).first(buffer.bytes_used());
  std::ranges::copy(buffer.bytes(), bytes.begin());
  CHECK(unpack(bytes, target) == no_error);
  CHECK(std::ranges::count(target.first, -1) == 50);
  CHECK(target.second == "text");
}

TEST_CASE("a reused buffer and a reused target allocate nothing") {
  using table = counted_vector<counted_vector<double>>;
  const table large(3, counted_vector<double>(5000, 1.0));
  const table small(3, counted_vector<double>(10, 2.0));
  pack_buffer buffer = described(large);
  auto target = unpacked<table>(buffer);
  const std::byte* const memory = buffer.bytes().data();

  counted_bytes = 0;
  for (const table* sent : {&small, &large}) {
    buffer.clear(pack_mode::compact);
    buffer.pack(*sent);
    REQUIRE(unpack(buffer.bytes(), target) == no_error);
    CHECK((target == *sent));
    CHECK(buffer.bytes().data() == memory);
  }
  CHECK(counted_bytes == 0);
}

TEST_CASE("reserved memory is enough for that many bytes") {
  const std::vector<std::string> lines(500, "twenty bytes of text");
  pack_buffer buffer;
  buffer.reserve(described(lines).bytes_used());
  const std::size_t allocated = buffer.bytes_allocated();
  buffer.pack(lines);
  CHECK(buffer.bytes_allocated() == allocated);
  CHECK(unpacked<std::vector<std::string>>(buffer) == lines);
}

TEST_CASE("a long array unpacks over a target of any size and width") {
  std::vector<std::int16_t> sent(20'000);
  std::ranges::iota(sent, std::int16_t{-10'000});
  for (const std::size_t size : {0U, 5U, 9000U, 30'000U}) {
    std::vector<std::int16_t> same(size, 1);
    std::vector<std::int64_t> wider(size, 1);
    wider.reserve(25'000);
    REQUIRE(unpack(described(sent, sent).bytes(), same, wider) == no_error);
    CHECK(same == sent);
    CHECK(std::ranges::equal(wider, sent));
  }
}

TEST_CASE("a reader takes a header, then a body that must be the last item") {
  const pack_buffer buffer = described(std::uint32_t{9}, "body");
  CHECK(error_as<std::uint32_t>(buffer.bytes()) == pack_errc::trailing_bytes);

  pack_reader reader{buffer.bytes()};
  std::uint32_t header = 0;
  CHECK(reader.unpack_last(header) == pack_errc::trailing_bytes);
  CHECK(header == 0);
  CHECK(reader.unpack(header) == no_error);
  std::error_code error;
  CHECK(reader.unpack_last_as<int>(error) == 0);
  CHECK(error == pack_errc::wrong_type);
  CHECK(reader.unpack_last_as<std::string>(error) == "body");
  CHECK(error == no_error);
  CHECK(reader.bytes_left() == 0);
}

}  // namespace
}  // namespace weft::sample
