#include "text.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "common/parse_all.hpp"

namespace weft::tool {
namespace {

// Three significant digits.
std::string figure(double value) {
  const int decimals = static_cast<int>(value < 99.95) + static_cast<int>(value < 9.995);
  return fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  if (!parse_all(trimmed(text), number) || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<std::size_t> parse_size(std::string_view text) {
  std::string rest = lower_case(trimmed(text));
  const auto strip = [&rest](std::string_view suffix) {
    const bool present = rest.ends_with(suffix);
    if (present) rest.resize(rest.size() - suffix.size());
    return present;
  };
  strip("b");
  double unit = 1;
  for (double each = 1; const std::string prefix : {"k", "m", "g"}) {
    each *= 1024;
    if (unit == 1 && (strip(prefix + "i") || strip(prefix))) unit = each;
  }
  const double bytes = parse_number(rest).value_or(-1) * unit;
  if (bytes < 0 || bytes > 0x1p53 || bytes != std::floor(bytes)) return std::nullopt;
  return static_cast<std::size_t>(bytes);
}

std::string size_text(std::size_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB"};
  std::size_t unit = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{} {}", bytes, units.at(unit));
}

std::string time_text(double seconds) {
  constexpr std::array units{"ns", "us", "ms", "s"};
  double value = seconds * 1e9;
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{} {}", figure(value), units.at(unit));
}

std::string rate_text(double per_second, std::string_view unit) {
  constexpr std::array prefixes{"", "k", "M", "G"};
  std::size_t prefix = 0;
  for (; per_second >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) per_second /= 1000;
  return fmt::format("{} {}{}", figure(per_second), prefixes.at(prefix), unit);
}

}  // namespace weft::tool
