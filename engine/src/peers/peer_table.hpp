#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "connection.hpp"

namespace weft::detail {

/// Owns an engine's connections, and the budget that they share.
class peer_table {
 public:
  peer_table(runtime& engine, matcher& matching, grant_table& grants);
  peer_table(const peer_table&) = delete;
  peer_table& operator=(const peer_table&) = delete;
  ~peer_table();

  /// Whether the budget has room, if need be by evicting the messages of dropped peers.
  [[nodiscard]] bool make_room_for_a_peer() noexcept {
    return all_.funds.make_room(connection::cost_bytes);
  }
  connection& adopt(std::unique_ptr<transport::session> carrier, dial_observer* dialled_by);

  /// Each for the connections that are due.
  void take_in() const noexcept {
    for (transport::wakeup& each : all_.engine.due) static_cast<connection&>(each).take_in();
  }
  void end_turn() noexcept;

  [[nodiscard]] const memory::intrusive_list<connection>& all() const noexcept {
    return connections_;
  }
  [[nodiscard]] std::size_t sessions() const noexcept { return all_.sessions; }
  /// All that concern peers, past ones included.
  [[nodiscard]] engine_counters counters() const noexcept;

 private:
  bool evict_oldest() noexcept;
  bool relieve_budget() noexcept;
  void destroy(connection& finished) noexcept;

  connection::commons all_;
  memory::intrusive_list<connection> connections_;
  memory::intrusive_list<connection, orphaned> orphans_;  // Oldest first.
  traffic_counters of_past_peers_;
  std::uint64_t messages_evicted_ = 0;
};

}  // namespace weft::detail
