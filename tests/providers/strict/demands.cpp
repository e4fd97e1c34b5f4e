#include "demands.hpp"

#include <cstdlib>
#include <map>
#include <sstream>
#include <string>

#include <fmt/format.h>
#include <rdma/fabric.h>

namespace weft::strict {
namespace {

demands parse(const char* list) {
  const std::map<std::string, bool demands::*> flags{
      {"rdm", &demands::rdm},
      {"named", &demands::named},
      {"local", &demands::local},
      {"virt_addr", &demands::virt_addr},
      {"allocated", &demands::allocated},
      {"prov_key", &demands::prov_key},
      {"endpoint", &demands::endpoint},
      {"key32", &demands::key32},
      {"context2", &demands::context2},
      {"rx_cq_data", &demands::rx_cq_data},
      {"unordered", &demands::unordered},
      {"no_write_order", &demands::no_write_order},
      {"no_rma", &demands::no_rma},
      {"small", &demands::small},
      {"tiny", &demands::tiny},
      {"memlock", &demands::memlock},
      {"no_wait_set", &demands::no_wait_set},
      {"no_waiting_queue", &demands::no_waiting_queue},
  };
  demands result;
  std::istringstream names{list != nullptr ? list : ""};
  for (std::string name; std::getline(names, name, ',');) {
    require(flags.contains(name), "WEFT_STRICT_MODES names an unknown mode: " + name);
    result.*flags.at(name) = true;
  }
  return result;
}

}  // namespace

const demands& demands::get() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tests set it before they start a thread
  static const demands chosen = parse(std::getenv("WEFT_STRICT_MODES"));
  return chosen;
}

int demands::region_modes() const noexcept {
  return (local ? FI_MR_LOCAL : 0) | (virt_addr ? FI_MR_VIRT_ADDR : 0) |
         (allocated ? FI_MR_ALLOCATED : 0) | (prov_key ? FI_MR_PROV_KEY : 0) |
         (endpoint ? FI_MR_ENDPOINT : 0);
}

std::uint64_t demands::operation_modes() const noexcept {
  return (context2 ? FI_CONTEXT2 : 0) | (rx_cq_data ? FI_RX_CQ_DATA : 0);
}

void require(bool holds, std::string_view rule) noexcept {
  if (holds) return;
  fmt::print(stderr, "strict provider: {}\n", rule);
  std::abort();
}

}  // namespace weft::strict
