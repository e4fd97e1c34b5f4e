#include "second_process.hpp"

#include <algorithm>
#include <exception>

#include <fmt/format.h>

#include <weft/info.hpp>

#include "common/pinning.hpp"
#include "failure.hpp"
#include "server.hpp"

namespace weft::tool {
namespace {

// A provider that names its own endpoints takes no host.
std::string local_address(const std::string& transport) {
  const auto names_itself = [&](const transport_info& each) {
    return each.scheme == transport && each.named;
  };
  const bool named = transport == "shm" || (transport.starts_with("ofi+") &&
                                            std::ranges::any_of(info().transports, names_itself));
  return transport + (named ? "://" : "://127.0.0.1:0");
}

// Tells one text: an exit status as a digit, then the bound address or the failure.
void run_server(const settings& chosen, const child_process::teller& to_parent) {
  const auto tell = [&](exit_status status, const std::string& text) {
    to_parent(fmt::format("{}{}", static_cast<int>(status), text));
  };
  try {
    if (chosen.cores.size() > 1) pin_to_core(chosen.cores[1]);
    settings mine{.engine = chosen.engine};
    mine.engine.log = nullptr;
    ++mine.engine.faults.seed;
    serve(local_address(chosen.transport), mine, clients::one,
          [&](const std::string& bound) { tell(done, bound); });
  } catch (const std::exception&) {
    const failure described = failure::current();
    tell(described.status, described.what());
  }
}

}  // namespace

second_process::second_process(const settings& chosen)
    : server_{[&](const child_process::teller& tell) { run_server(chosen, tell); }} {
  const std::string told = server_.hear();
  if (told.empty()) throw failure{failed, "the second process died as it started"};
  if (told[0] != '0' + done) throw failure{static_cast<exit_status>(told[0] - '0'), told.substr(1)};
  address_ = told.substr(1);
}

}  // namespace weft::tool
