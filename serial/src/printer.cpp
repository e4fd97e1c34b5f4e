// Described items as text. There is no indentation, so the text stays proportional to the bytes.
#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include <weft/dump.hpp>
#include <weft/serial/header.hpp>
#include <weft/value.hpp>

#include "item.hpp"
#include "number_dispatch.hpp"
#include "type_registry.hpp"

namespace weft::serial {
namespace {

/// The unit's usual symbol, or nothing if it has none.
std::string_view symbol_of_period(std::uint64_t numerator, std::uint64_t denominator) {
  struct unit {
    std::uint64_t numerator;
    std::uint64_t denominator;
    std::string_view symbol;
  };
  static constexpr unit units[] = {{1, 1'000'000'000, "ns"}, {1, 1'000'000, "us"},
                                   {1, 1000, "ms"},          {1, 1, "s"},
                                   {60, 1, "min"},           {3600, 1, "h"}};
  for (const unit& known : units) {
    if (known.numerator == numerator && known.denominator == denominator) return known.symbol;
  }
  return {};
}

/// The longest run of whole, sound items at the start of `items`, and why it ends there.
reading sound_prefix(std::span<const std::byte> items, unsigned depth) {
  input in{items};
  position at = in.begin();
  while (in.left(at) > 0) {
    const position next = skip_item(in, at, depth);
    if (next == nullptr) break;
    at = next;
  }
  return {in.outcome(), static_cast<std::size_t>(at - in.begin())};
}

class printer {
 public:
  explicit printer(std::string& text) : text_{&text} {}

  void print_item(walker& walk, unsigned depth) {
    const head item = walk.enter();
    switch (item.type) {
      case pack_type::boolean:
        return put(item.data[0] == std::byte{0} ? "false" : "true");
      case pack_type::byte:
        put("0x");
        return put_hex(item.data);
      case pack_type::string:
        return put_quoted(item.data);
      case pack_type::blob:
        return put_opaque("blob", item.data);
      case pack_type::buffer:
        return print_buffer(item.data, depth);
      case pack_type::array:
        put(name_of(item.element), "[");
        put_numbers(item.element, item.data);
        return put("]");
      case pack_type::enumeration:
        put("enum(");
        put_numbers(item.element, item.data);
        return put(")");
      case pack_type::duration:
        return print_duration(item);
      default:
        if (is_container(item.type)) return print_container(item, walk, depth);
        return put_numbers(item.type, item.data);
    }
  }

 private:
  void print_container(const head& item, walker& walk, unsigned depth) {
    const bool is_map = item.type == pack_type::map;
    const std::string_view brackets = is_map ? "{}" : item.type == pack_type::list ? "[]" : "()";
    if (item.type == pack_type::optional) {
      if (item.count == 0) return put("none");
      put("some");
    } else if (item.type == pack_type::variant) {
      put("variant<", std::to_string(item.id), ">");
    } else if (item.type == pack_type::named) {
      const type_code code = code_of_id(item.id);
      if (code >= type_code::first_named) put_escaped(name_of_code(code));
      put("#", std::to_string(item.id));
    }
    put(brackets.front());
    for (std::size_t i = 0; i < item.children; ++i) {
      if (i > 0) put(is_map && i % 2 == 1 ? ": " : ", ");
      print_item(walk, depth + 1);
    }
    put(brackets.back());
  }

  /// Nothing has checked a nested buffer's items. If they cannot be shown, its bytes are.
  void print_buffer(std::span<const std::byte> buffer, unsigned depth) {
    const auto items = buffer.subspan(header_bytes);
    if (mode_of(buffer) != pack_mode::described || depth >= max_pack_nesting ||
        sound_prefix(items, depth + 1).outcome != 0) {
      return put_opaque("buffer", buffer);
    }
    put("buffer[");
    for (walker walk{items}; !walk.done();) {
      print_item(walk, depth + 1);
      if (!walk.done()) put(", ");
    }
    put("]");
  }

  void print_duration(const head& item) {
    put_numbers(item.element, item.data);
    const std::string_view symbol = symbol_of_period(item.numerator, item.denominator);
    if (!symbol.empty()) return put(symbol);
    put("[", std::to_string(item.numerator), "/", std::to_string(item.denominator), "]s");
  }

  void put_numbers(pack_type type, std::span<const std::byte> data) {
    with_number(type, [&]<class T>(T) {
      std::array<char, 32> digits{};
      for (std::size_t at = 0; at < data.size(); at += sizeof(T)) {
        const auto written =
            std::to_chars(digits.data(), digits.data() + digits.size(), load_flat<T>(&data[at]));
        put(at > 0 ? ", " : "", std::string_view{digits.data(), written.ptr});
      }
    });
  }

  void put_quoted(std::span<const std::byte> data) {
    put('"');
    put_escaped({reinterpret_cast<const char*>(data.data()), data.size()});
    put('"');
  }

  /// Even valid UTF-8 can steer a terminal or reorder a line, so only ASCII passes.
  void put_escaped(std::string_view raw) {
    for (const char& letter : raw) {
      if (letter == '"' || letter == '\\') {
        put('\\', letter);
      } else if (letter == '\n' || letter == '\t') {
        put(letter == '\n' ? "\\n" : "\\t");
      } else if (letter >= ' ' && letter <= '~') {
        put(letter);
      } else {
        put("\\x");
        put_hex(std::as_bytes(std::span{&letter, 1}));
      }
    }
  }

  void put_opaque(std::string_view kind, std::span<const std::byte> data) {
    put(kind, "(");
    put_hex(data);
    put(")");
  }

  void put_hex(std::span<const std::byte> data) {
    constexpr std::string_view digits = "0123456789abcdef";
    for (const std::byte next : data) {
      const auto bits = static_cast<std::size_t>(next);
      put(digits[bits >> 4], digits[bits & 0xf]);
    }
  }

  void put(const auto&... pieces) { ((*text_ += pieces), ...); }

  std::string* text_;
};

}  // namespace
}  // namespace weft::serial

namespace weft {

std::string to_string(const value& from) {
  std::string text;
  serial::walker walk{from.bytes()};
  serial::printer{text}.print_item(walk, 0);
  return text;
}

std::error_code dump(std::span<const std::byte> bytes, std::string& text) {
  if (const serial::status bad = serial::check_header(bytes)) return serial::error_of(bad);
  if (serial::mode_of(bytes) != pack_mode::described) {
    return make_error_code(pack_errc::not_described);
  }
  const auto items = bytes.subspan(serial::header_bytes);
  const serial::reading sound = serial::sound_prefix(items, 0);
  const std::size_t size_before = text.size();
  try {
    for (serial::walker walk{items.first(sound.size)}; !walk.done(); text += '\n') {
      serial::printer{text}.print_item(walk, 0);
    }
  } catch (...) {
    text.resize(size_before);
    throw;
  }
  return serial::error_of(sound.outcome);
}

}  // namespace weft
