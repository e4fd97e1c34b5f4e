#include "chart.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "console.hpp"
#include "text.hpp"

namespace weft::tool {
namespace {

constexpr std::size_t most_bars = 12;
constexpr int label_columns = 24;
constexpr int table_columns = 82;

int columns_for_bars() {
  winsize terminal{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal);  // What has no size leaves it zero.
  const int columns = terminal.ws_col > 0 ? terminal.ws_col : table_columns;
  return std::max(std::min(columns, table_columns) - label_columns, 1);
}

}  // namespace

void draw(const histogram& times) {
  const auto bars = times.bars(most_bars);
  const double tallest = std::ranges::max(bars, {}, &histogram::bar::share).share;
  const int columns = columns_for_bars();
  say("");
  for (const auto& [up_to, share] : bars) {
    // Rounded up, so that only an empty bar is blank.
    const auto length = static_cast<std::size_t>(std::ceil(share / tallest * columns));
    say(fmt::format("  <= {:>7}{:>9.2f}% |{}",
                    time_text(std::chrono::duration<double>{up_to}.count()), 100 * share,
                    std::string(length, '#')));
  }
  say("");
}

}  // namespace weft::tool
