#include "report.hpp"

#include <chrono>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "chart.hpp"
#include "console.hpp"
#include "text.hpp"

namespace weft::tool {
namespace {

double seconds(std::chrono::duration<double> time) { return time.count(); }

bool times_round_trips(const settings& chosen) {
  return chosen.kind == workload::call || chosen.kind == workload::pingpong;
}

struct figure_column {
  std::string_view name;
  std::string value;
};

// What JSON and CSV have after `kind`. The names depend on the settings alone.
std::vector<figure_column> columns_of(const settings& chosen, const measurement& result) {
  std::vector<figure_column> all;
  const auto add = [&all](std::string_view name, auto value) {
    all.push_back({name, fmt::to_string(value)});
  };
  add("size", result.size);
  add("messages", result.messages);
  add("seconds", fmt::format("{:.9f}", result.seconds));
  add("retransmits", result.retransmits);
  if (chosen.kind == workload::alltoall) add("ranks", result.ranks);
  if (chosen.kind == workload::call) {
    add("calls", result.messages / 2);
    add("in_flight", chosen.in_flight);
  }
  if (times_round_trips(chosen)) {
    add("p50_ns", result.latencies.quantile(0.5).count());
    add("p99_ns", result.latencies.quantile(0.99).count());
    add("max_ns", result.latencies.longest().count());
  }
  return all;
}

void print_json(const settings& chosen, const measurement& result) {
  std::string line = fmt::format(R"({{"kind": "{}")", name_of(chosen.kind));
  for (const auto& [name, value] : columns_of(chosen, result)) {
    line += fmt::format(R"(, "{}": {})", name, value);
  }
  say(line + "}");
}

void print_csv_heading(const settings& chosen) {
  std::string line = "kind";
  for (const figure_column& each : columns_of(chosen, {})) (line += ',') += each.name;
  say(line);
}

void print_csv(const settings& chosen, const measurement& result) {
  std::string line{name_of(chosen.kind)};
  for (const figure_column& each : columns_of(chosen, result)) (line += ',') += each.value;
  say(line);
}

}  // namespace

void print_heading(const settings& chosen) {
  if (chosen.format == output::json) return;
  if (chosen.format == output::csv) return print_csv_heading(chosen);
  const bool calls = chosen.kind == workload::call;
  say(times_round_trips(chosen) ? fmt::format("{:>12}{:>11}{:>11}{:>11}{:>11}{:>13}{:>13}", "size",
                                              calls ? "calls" : "one way", "p50", "p99", "max",
                                              "bandwidth", "retransmits")
                                : fmt::format("{:>12}{:>13}{:>13}{:>13}", "size", "messages",
                                              "bandwidth", "retransmits"));
}

void print_row(const settings& chosen, const measurement& result) {
  if (chosen.format == output::json) return print_json(chosen, result);
  if (chosen.format == output::csv) return print_csv(chosen, result);
  const double rate = static_cast<double>(result.messages) / result.seconds;
  const histogram& times = result.latencies;
  const bool calls = chosen.kind == workload::call;
  const std::string speed =
      times_round_trips(chosen)
          ? fmt::format(
                "{:>11}{:>11}{:>11}{:>11}", calls ? rate_text(rate / 2, "/s") : time_text(1 / rate),
                time_text(seconds(times.quantile(0.5))), time_text(seconds(times.quantile(0.99))),
                time_text(seconds(times.longest())))
          : fmt::format("{:>13}", rate_text(rate, "/s"));
  say(fmt::format("{:>12}{}{:>13}{:>13}", size_text(result.size), speed,
                  rate_text(rate * static_cast<double>(result.size), "B/s"), result.retransmits));
  if (chosen.draws_histogram && !times.empty()) draw(times);
}

}  // namespace weft::tool
