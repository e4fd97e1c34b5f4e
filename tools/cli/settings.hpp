#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weft/job.hpp>
#include <weft/options.hpp>

#include "workload.hpp"

namespace weft::tool {

enum class command : std::uint8_t { measure, serve, info, dump };
enum class output : std::uint8_t { table, json, csv };

enum exit_status : std::uint8_t { done = 0, failed = 1, bad_usage = 2 };

/// What the command line asks for.
struct settings {
  command action = command::info;
  workload kind = workload::pingpong;
  options engine;

  std::optional<std::string> address;  ///< With none to connect to, a second process is started.
  std::string transport = "tcp";
  join_options job;  ///< But for its transport.
  std::vector<std::size_t> sizes{8, 64, 1 << 10, 16 << 10, 256 << 10, 4 << 20};
  std::uint64_t in_flight = 1;   ///< Calls.
  std::size_t extent_bytes = 0;  ///< Of reads and writes. Zero is the whole message.
  double seconds = 0.3;
  std::vector<unsigned> cores;  ///< For this process, and for the second.
  output format = output::table;
  bool stats = false;
  bool draws_histogram = false;  ///< Under each row of a table that has latencies.
  std::string file;              ///< To dump.
};

}  // namespace weft::tool
