#include "report.hpp"

#include <chrono>

#include <fmt/format.h>

#include "text.hpp"

namespace weft::tool {
namespace {

double seconds(std::chrono::duration<double> time) { return time.count(); }

void print_json(const settings& chosen, const measurement& result) {
  std::string line = fmt::format(
      R"({{"kind": "{}", "size": {}, "messages": {}, "seconds": {:.9f}, "retransmits": {})",
      name_of(chosen.kind), result.size, result.messages, result.seconds, result.retransmits);
  if (chosen.kind == workload::call) {
    line += fmt::format(R"(, "calls": {}, "in_flight": {})", result.messages / 2, chosen.in_flight);
  }
  if (const histogram& times = result.latencies; !times.empty()) {
    line +=
        fmt::format(R"(, "p50_ns": {}, "p99_ns": {}, "max_ns": {})", times.quantile(0.5).count(),
                    times.quantile(0.99).count(), times.longest().count());
  }
  say(line + "}");
}

}  // namespace

void print_heading(const settings& chosen) {
  if (chosen.format != output::table) return;
  const bool calls = chosen.kind == workload::call;
  say(calls || chosen.kind == workload::pingpong
          ? fmt::format("{:>12}{:>11}{:>11}{:>11}{:>11}{:>13}{:>13}", "size",
                        calls ? "calls" : "one way", "p50", "p99", "max", "bandwidth",
                        "retransmits")
          : fmt::format("{:>12}{:>13}{:>13}{:>13}", "size", "messages", "bandwidth",
                        "retransmits"));
}

void print_row(const settings& chosen, const measurement& result) {
  if (chosen.format == output::json) return print_json(chosen, result);
  const double rate = static_cast<double>(result.messages) / result.seconds;
  const histogram& times = result.latencies;
  const bool calls = chosen.kind == workload::call;
  const std::string speed =
      calls || chosen.kind == workload::pingpong
          ? fmt::format(
                "{:>11}{:>11}{:>11}{:>11}", calls ? rate_text(rate / 2, "/s") : time_text(1 / rate),
                time_text(seconds(times.quantile(0.5))), time_text(seconds(times.quantile(0.99))),
                time_text(seconds(times.longest())))
          : fmt::format("{:>13}", rate_text(rate, "/s"));
  say(fmt::format("{:>12}{}{:>13}{:>13}", size_text(result.size), speed,
                  rate_text(rate * static_cast<double>(result.size), "B/s"), result.retransmits));
}

void print_info() {
  const library_info about = info();
  const std::string& libfabric = about.libfabric_version;
  say(fmt::format("weft {}, wire version {}", about.version, about.wire_version));
  say(fmt::format("Asio {}", about.asio_version));
  say(fmt::format("libfabric {}\n", libfabric.empty() ? "cannot be loaded" : libfabric));
  for (const transport_info& each : about.transports) {
    say(fmt::format("{:<18}{:<10}{}", each.scheme, each.usable ? "usable" : "unusable",
                    each.detail));
  }
}

}  // namespace weft::tool
