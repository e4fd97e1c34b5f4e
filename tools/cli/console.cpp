#include "console.hpp"

#include <cctype>
#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

#include <fmt/format.h>

namespace weft::tool {

void complain(std::string_view what) {
  std::string line = "weft: ";
  for (const char each : what) {
    const auto code = static_cast<unsigned char>(each);
    line += std::iscntrl(code) != 0 ? fmt::format("\\x{:02x}", code) : std::string(1, each);
  }
  line += '\n';
  static_cast<void>(std::fputs(line.c_str(), stderr));  // There is nowhere else to say it.
}

void say(std::string_view line) {
  fmt::print("{}\n", line);
  if (std::fflush(stdout) != 0) {
    throw std::system_error{errno, std::system_category(), "standard output"};
  }
}

}  // namespace weft::tool
