#include <initializer_list>

#include <weft/counters.hpp>

namespace weft {
namespace {

std::uint64_t in_nanoseconds(std::chrono::nanoseconds time) noexcept {
  return static_cast<std::uint64_t>(time.count());
}

std::vector<named_counter> traffic_and(const traffic_counters& counted,
                                       std::initializer_list<named_counter> others) {
  std::vector<named_counter> all{
      {"messages_sent", counted.messages_sent},
      {"bytes_sent", counted.bytes_sent},
      {"messages_received", counted.messages_received},
      {"bytes_received", counted.bytes_received},
      {"packets_sent", counted.packets_sent},
      {"packets_received", counted.packets_received},
      {"retransmits", counted.retransmits},
      {"duplicates", counted.duplicates},
      {"resumes", counted.resumes},
      {"stalled_for_credit_ns", in_nanoseconds(counted.stalled_for_credit)},
  };
  for (const named_counter& each : others) all.push_back(each);
  return all;
}

}  // namespace

std::vector<named_counter> by_name(const peer_counters& counted) {
  return traffic_and(counted, {{"round_trip_ns", in_nanoseconds(counted.round_trip)},
                               {"queued_bytes", counted.queued_bytes},
                               {"unread_bytes", counted.unread_bytes}});
}

std::vector<named_counter> by_name(const engine_counters& counted) {
  return traffic_and(counted, {{"peers", counted.peers},
                               {"packets_dropped", counted.packets_dropped},
                               {"messages_evicted", counted.messages_evicted},
                               {"queued_bytes", counted.queued_bytes},
                               {"unread_bytes", counted.unread_bytes},
                               {"budget_bytes_promised", counted.budget_bytes_promised},
                               {"fragments_in_use", counted.fragments_in_use},
                               {"pool_bytes", counted.pool_bytes},
                               {"registrations", counted.registrations},
                               {"registrations_reused", counted.registrations_reused},
                               {"idle_region_bytes", counted.idle_region_bytes}});
}

}  // namespace weft
