// Users' types that, between them, reach every codec. The tests and the fuzzer share them.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include <weft/pack_buffer.hpp>
#include <weft/value.hpp>

namespace weft::sample {

enum class suit : std::uint8_t { clubs, hearts, spades };
enum class level : std::int32_t {};

struct point {
  std::int16_t x = 0;
  std::int16_t y = 0;
  bool operator==(const point&) const = default;
};

struct nothing {
  bool operator==(const nothing&) const = default;
};

/// A class with an invariant.
class percent {
 public:
  percent() = default;
  explicit percent(std::uint8_t points) : points_{points} {}
  [[nodiscard]] std::uint8_t points() const { return points_; }
  bool operator==(const percent&) const = default;

 private:
  std::uint8_t points_ = 0;
};

}  // namespace weft::sample

template <>
struct weft::pack_traits<weft::sample::suit> {
  static bool is_valid(std::uint8_t raw) { return raw <= 2; }
};

template <>
struct weft::pack_traits<weft::sample::point> {
  static constexpr std::string_view name = "geo.point";
  static constexpr std::uint32_t id = 7;
};

template <>
struct weft::pack_traits<weft::sample::percent> {
  static std::uint8_t to_packed(sample::percent from) { return from.points(); }
  static std::optional<sample::percent> from_packed(std::uint8_t points) {
    return points <= 100 ? std::optional{sample::percent{points}} : std::nullopt;
  }
};

namespace weft::sample {

struct scalars {
  bool flag = false;
  std::byte raw{};
  char letter = 0;
  std::tuple<std::int8_t, std::int16_t, std::int32_t, std::int64_t> with_sign;
  std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t> without_sign;
  std::pair<float, double> reals;
  suit trumps{};
  level height{};
  std::chrono::milliseconds wait{};
  bool operator==(const scalars&) const = default;
};

/// Can be refilled in place.
struct sequences {
  std::string text = "a default that must not survive";
  std::vector<std::byte> blob;
  std::vector<std::int32_t> numbers{1, 2, 3};
  std::vector<bool> bits;
  std::vector<nothing> empties;
  std::array<std::uint16_t, 3> triple{};
  std::array<std::string, 2> names;
  std::optional<std::string> note;
  std::variant<std::monostate, point, std::string> choice;
  bool operator==(const sequences&) const = default;
};

/// Cannot be refilled in place.
struct rebuilt {
  std::map<std::string, std::vector<double>> table{{"default", {}}};
  std::vector<percent> shares;
  pack_buffer inner;
  value anything;
  bool operator==(const rebuilt&) const = default;
};

struct tree {
  std::vector<tree> children;
  bool operator==(const tree&) const = default;
};

}  // namespace weft::sample
