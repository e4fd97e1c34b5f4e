// What the parts of the exchange share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include <weft/weft.hpp>

#include "ledger.hpp"
#include "runner.hpp"

namespace weft::sweep {

using test::kib;

inline constexpr std::size_t second_channel = 3;
/// No message has it.
inline constexpr std::uint64_t unsent_tag = 999;
/// Of the empty message that follows a one-sided write.
inline constexpr std::uint64_t notice_tag = 998;

/// A client's engine, and both ends of its connection to the server.
struct client : health {
  std::uint64_t number = 0;
  bool parting = false;  ///< It has begun to close.
  std::optional<engine> own;
  peer dialled;
  peer accepted;
  caller calls;
  region lent;
  grant loan;
  step* dialled_watch = nullptr;
  step* doomed_send = nullptr;
  step* doomed_receive = nullptr;
  step* doomed_call = nullptr;  ///< Cancelled once its handler has started.
};

/// A route, with its handles.
struct lane {
  [[nodiscard]] route way() const noexcept { return {of, to_server, channel}; }
  [[nodiscard]] peer sender() const {
    return (to_server ? of->dialled : of->accepted).channel(channel);
  }
  [[nodiscard]] peer recipient() const {
    return (to_server ? of->accepted : of->dialled).channel(channel);
  }

  client* of;
  bool to_server;
  std::size_t channel = 0;
};

struct scene {
  /// Memory that stays until the run is over.
  [[nodiscard]] std::span<std::byte> space(std::size_t size) { return spaces.emplace_back(size); }

  std::deque<test::bytes> spaces;
  ledger book;
  runner run;
  /// How often a handler has started for each call, by the number that is its request.
  std::vector<unsigned> handler_runs;

  std::optional<engine> server;
  listener port;
  std::optional<call_server> service;
  /// What the listener has given that no client has been matched with.
  std::vector<peer> unclaimed;
  /// Two go through the exchange, and the third comes afterwards.
  std::array<client, 3> clients;
};

}  // namespace weft::sweep
