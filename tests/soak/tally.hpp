// Counts of what happened on each transport, which prove that a run reached its rare branches.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::soak {

enum class carrier : std::uint8_t { tcp, udp, shm };
inline constexpr std::array carriers{carrier::tcp, carrier::udp, carrier::shm};

[[nodiscard]] std::string_view name_of(carrier named);

enum class event : std::uint8_t {
  connected,
  connect_aborted,
  closed,
  peer_lost,
  resumed,
  retransmitted,
  stalled_for_credit,
  delivered,
  delivered_empty,
  delivered_mebibytes,
  sent_at_once,
  send_aborted,
  send_refused,
  flushed,
  flush_outlived_sender,
  received_at_once,
  received_into_buffer,
  received_owned,
  received_probed,
  received_from_any_peer,
  receive_aborted,
  too_large,
  put_back,
  discarded,
  withdrawn,
  read,
  written,
  write_aborted,
  call_replied,
  call_cancelled,
  count
};

/// Every process adds to the same one.
class tally {
 public:
  void add(event what, carrier where, std::uint64_t times = 1) noexcept;
  [[nodiscard]] std::uint64_t total(event what) const noexcept;

  /// What every run must reach, and this one has not yet.
  [[nodiscard]] std::vector<std::string> unreached() const;
  void print() const;

 private:
  using row = std::array<std::atomic<std::uint64_t>, carriers.size()>;
  std::array<row, static_cast<std::size_t>(event::count)> rows_{};
};

}  // namespace weft::soak
