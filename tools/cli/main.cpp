#include <exception>
#include <optional>
#include <random>

#include <fmt/format.h>

#include "alltoall.hpp"
#include "client.hpp"
#include "command_line.hpp"
#include "common/pinning.hpp"
#include "console.hpp"
#include "dump_file.hpp"
#include "failure.hpp"
#include "print_info.hpp"
#include "second_process.hpp"
#include "server.hpp"

namespace weft::tool {
namespace {

std::string random_secret() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

void run(settings& chosen) {
  if (chosen.action == command::info) return print_info();
  if (chosen.action == command::dump) return dump_file(chosen.file);
  if (chosen.kind == workload::alltoall) return alltoall(chosen);

  std::optional<second_process> server;
  if (chosen.action == command::measure && !chosen.address) {
    if (chosen.engine.secret.empty()) chosen.engine.secret = random_secret();
    chosen.address = server.emplace(chosen).address();
  }
  if (!chosen.cores.empty()) pin_to_core(chosen.cores.front());
  const std::string address = chosen.address.value_or("");
  chosen.action == command::serve ? serve(address, chosen, clients::any_number, say)
                                  : measure(address, chosen);
}

}  // namespace
}  // namespace weft::tool

int main(int argc, char** argv) try {
  using namespace weft::tool;
  exit_status status = done;
  if (auto chosen = parse_command_line(argc, argv, status)) run(*chosen);
  return status;
} catch (const std::exception&) {
  const auto described = weft::tool::failure::current();
  weft::tool::complain(described.what());
  return described.status;
}
