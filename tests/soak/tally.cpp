#include "tally.hpp"

#include <numeric>

#include <fmt/format.h>

namespace weft::soak {
namespace {

struct branch {
  event what;
  std::string_view name;
  std::string_view required_on = "tcp udp shm";
};

constexpr std::array branches{
    branch{event::connected, "connections"},
    branch{event::connect_aborted, "connects aborted", "tcp udp"},
    branch{event::closed, "graceful closes"},
    branch{event::peer_lost, "killed peers lost"},
    branch{event::resumed, "resumes after a reset", "tcp"},
    branch{event::retransmitted, "retransmits", "tcp udp"},
    branch{event::stalled_for_credit, "connections that stalled for credit"},
    branch{event::delivered, "messages delivered"},
    branch{event::delivered_empty, "empty messages"},
    branch{event::delivered_mebibytes, "messages over 2 MiB"},
    branch{event::sent_at_once, "sends by try_send"},
    branch{event::send_aborted, "sends aborted"},
    branch{event::send_refused, "sends refused by a close"},
    branch{event::flushed, "flushes"},
    branch{event::flush_outlived_sender, "flushes checked after a kill"},
    branch{event::received_at_once, "receives by try_receive"},
    branch{event::received_into_buffer, "receives into a buffer"},
    branch{event::received_owned, "owning receives"},
    branch{event::received_probed, "probed receives"},
    branch{event::received_from_any_peer, "receives from any peer"},
    branch{event::receive_aborted, "receives aborted"},
    branch{event::too_large, "messages too large for the buffer"},
    branch{event::put_back, "probed messages put back"},
    branch{event::discarded, "probed messages discarded"},
    branch{event::withdrawn, "probed messages withdrawn", ""},  // A race that a short run may miss.
    branch{event::read, "one-sided reads"},
    branch{event::written, "one-sided writes"},
    branch{event::write_aborted, "one-sided writes aborted", ""},  // The same.
    branch{event::call_replied, "calls answered"},
    branch{event::call_cancelled, "calls cancelled"},
};
static_assert(branches.size() == static_cast<std::size_t>(event::count));

}  // namespace

std::string_view name_of(carrier named) {
  constexpr std::array names{"tcp", "udp", "shm"};
  return names.at(static_cast<std::size_t>(named));
}

void tally::add(event what, carrier where, std::uint64_t times) noexcept {
  rows_[static_cast<std::size_t>(what)][static_cast<std::size_t>(where)] += times;
}

std::uint64_t tally::total(event what) const noexcept {
  const row& counts = rows_[static_cast<std::size_t>(what)];
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

std::vector<std::string> tally::unreached() const {
  std::vector<std::string> missing;
  for (const branch& each : branches) {
    for (const carrier where : carriers) {
      const bool required = each.required_on.contains(name_of(where));
      const row& counts = rows_[static_cast<std::size_t>(each.what)];
      if (required && counts[static_cast<std::size_t>(where)] == 0) {
        missing.push_back(fmt::format("{} on {}", each.name, name_of(where)));
      }
    }
  }
  return missing;
}

void tally::print() const {
  fmt::print("\n{:36}", "");
  for (const carrier where : carriers) fmt::print("{:>11}", name_of(where));
  for (const branch& each : branches) {
    fmt::print("\n{:36}", each.name);
    for (const auto& count : rows_[static_cast<std::size_t>(each.what)]) {
      fmt::print("{:11}", count.load());
    }
  }
  fmt::print("\n");
}

}  // namespace weft::soak
