// Feeds any bytes to every way of reading a pack buffer, and checks what must hold of the results.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <weft/dump.hpp>
#include <weft/pack_buffer.hpp>
#include <weft/value.hpp>

#include "../serial/sample_types.hpp"

namespace weft {
namespace {

using byte_view = std::span<const std::byte>;

void require(bool holds) {
  if (!holds) std::abort();
}

/// Results are compared as bytes, because a NaN does not equal itself.
pack_buffer repacked(pack_mode mode, const auto& item) {
  pack_buffer buffer{mode};
  buffer.pack(item);
  return buffer;
}

template <class T>
void read_as(byte_view bytes) {
  pack_reader reader{bytes};
  // One target for all items, so that later ones meet whatever earlier ones left in it.
  auto target = T();
  for (;;) {
    const pack_buffer before = repacked(pack_mode::compact, target);
    pack_reader other = reader;
    const std::size_t left = reader.bytes_left();
    pack_reader bounded = reader;
    const std::error_code error = reader.unpack(target);

    auto fresh = T();
    require(other.unpack(fresh) == error && other.bytes_left() == reader.bytes_left());
    if (error) {
      require(!error.message().empty() && reader.bytes_left() == left);
      return require(repacked(pack_mode::compact, target) == before);
    }
    require(reader.bytes_left() < left);
    // The charge does not depend on the target, and is exactly the budget needed.
    const std::size_t charge = reader.bytes_charged();
    require(other.bytes_charged() == charge);
    if (charge > 0) {
      bounded.set_budget(unpack_budget{charge - 1});
      require(bounded.unpack(fresh) == pack_errc::over_budget && bounded.bytes_left() == left);
    }
    bounded.set_budget(unpack_budget{charge});
    require(!bounded.unpack(fresh));
    const pack_buffer again = repacked(reader.mode(), target);
    require(again == repacked(reader.mode(), fresh));
    require(!unpack(again.bytes(), fresh) && repacked(reader.mode(), fresh) == again);
    // What a type accepts, the untyped parser does too.
    value untyped;
    require(reader.mode() == pack_mode::compact || !unpack(again.bytes(), untyped));
  }
}

void calculate_with(const value& left, const value& right) {
  for (const auto operation : {&value::add, &value::subtract, &value::multiply, &value::divide}) {
    value result = left;
    require((result.*operation)(right) ? result == left : result.type() == left.type());
  }
}

void read_untyped(byte_view bytes) {
  std::string text;
  const std::error_code dump_error = dump(bytes, text);
  require(text.size() <= 16 * bytes.size());
  require(std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));

  pack_reader reader{bytes};
  if (reader.error() || reader.mode() == pack_mode::compact) return require(!!dump_error);
  pack_buffer copy;
  value previous;
  for (value next; reader.bytes_left() > 0; previous = next) {
    item_info peeked;
    const std::error_code peek_error = reader.peek(peeked);
    if (const auto error = reader.unpack(next)) return require(error == dump_error);
    require(!peek_error && peeked == next.info() && next.parts().size() < next.size_bytes());
    // NOLINTNEXTLINE(modernize-use-nullptr): an ordering is compared with a literal 0
    require(next == value{next} && (next <=> previous) == (0 <=> (previous <=> next)));
    calculate_with(previous, next);
    copy.pack(next);
  }
  require(!dump_error && std::ranges::equal(copy.bytes(), bytes));
}

/// Its order is not fixed, so its bytes cannot be compared.
void read_hashed(byte_view bytes) {
  std::unordered_map<std::uint16_t, bool> table;
  require(unpack(bytes, table) ? table.empty() : table.size() < bytes.size());
}

using views = std::tuple<std::string_view, std::span<const std::byte>, std::span<const char>>;
using choices = std::vector<std::variant<std::int8_t, std::uint64_t, std::vector<std::int16_t>,
                                         std::optional<std::string>, std::chrono::seconds, value>>;

constexpr std::array readers{read_untyped,
                             read_hashed,
                             read_as<sample::scalars>,
                             read_as<sample::sequences>,
                             read_as<sample::rebuilt>,
                             read_as<sample::tree>,
                             read_as<views>,
                             read_as<choices>};

}  // namespace
}  // namespace weft

// The first byte picks the reader, the mode, and whether the rest is put behind a sound header.
// Mutation alone would seldom keep a header's size right.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weft;
  if (size == 0) return 0;
  const byte_view rest = std::as_bytes(std::span{data, size}).subspan(1);
  const std::size_t header = (data[0] & 0x80) != 0 ? 0 : serial::header_bytes;
  const pack_mode mode = (data[0] & 0x40) != 0 ? pack_mode::compact : pack_mode::described;

  std::vector<std::byte> bytes(header + rest.size());
  if (header > 0) serial::store(bytes.data(), serial::header_word(mode, bytes.size()));
  std::ranges::copy(rest, std::span{bytes}.subspan(header).begin());
  readers[data[0] % readers.size()](bytes);
  return 0;
}
