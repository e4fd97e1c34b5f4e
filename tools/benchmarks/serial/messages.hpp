// What every library packs and unpacks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft::benchmark {

struct reading {
  std::uint64_t id = 0;
  std::int64_t time = 0;
  std::uint32_t sensor = 0;
  double level = 0;
  float error = 0;
  bool valid = false;
  bool operator==(const reading&) const = default;
};

struct address {
  std::string name;
  std::string street;
  std::string city;
  std::uint32_t postcode = 0;
  bool operator==(const address&) const = default;
};

struct line {
  std::string article;
  std::string description;
  std::uint32_t quantity = 0;
  double price = 0;
  bool operator==(const line&) const = default;
};

struct order {
  std::uint64_t id = 0;
  address customer;
  std::vector<line> lines;
  std::vector<std::string> labels;
  bool operator==(const order&) const = default;
};

using samples = std::vector<double>;

// Each gives messages that all differ, in their strings' lengths too, and the same on every run.
[[nodiscard]] std::vector<reading> make_readings();
[[nodiscard]] std::vector<order> make_orders(std::uint32_t least_lines, std::uint32_t most_lines);
[[nodiscard]] std::vector<samples> make_samples();

}  // namespace weft::benchmark
