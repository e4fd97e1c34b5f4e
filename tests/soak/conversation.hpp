// One process's end of one connection, with every kind of traffic on it at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <weft/weft.hpp>

#include "attempt.hpp"
#include "board.hpp"

namespace weft::soak {

/// What a worker's conversations have in common.
struct host {
  board& shared;
  life self;
  engine& local;
  dice random;
};

/// What the dialler sends first.
struct invitation {
  life dialler = 0;
  life acceptor = 0;
  std::uint64_t ledger_index = 0;
  std::uint64_t ledger_id = 0;
  std::uint64_t lasting = 0;  ///< It stays for the whole run, so that what it leaks adds up.
};

class conversation {
 public:
  /// Holds its side of the ledger.
  conversation(host& owner, carrier transport, const invitation& agreed);
  conversation(const conversation&) = delete;
  conversation& operator=(const conversation&) = delete;
  ~conversation() { mine.holder = 0; }

  /// Until either side closes, in the middle of the traffic, or the other is killed.
  task run(peer connected);

  [[nodiscard]] attempt begin(std::string_view operation) const;
  /// The same, but cancelled once in so many times.
  [[nodiscard]] attempt begin(std::string_view operation, std::uint64_t cancel_one_in) const;
  /// Throws `breach` unless the error is the end of the connection, and there is a cause for that.
  void expect_ending(const attempt& failed) const;
  /// Between two bursts of traffic.
  [[nodiscard]] task rest() const;

  void count(event what, std::uint64_t times = 1) const {
    home.shared.counts.add(what, by_, times);
  }
  [[nodiscard]] bool other_was_killed() const { return home.shared.was_killed(other_life_); }

  host& home;
  ledger& book;
  ledger::side& mine;
  ledger::side& theirs;
  peer other;

 private:
  task close_in_time();
  task await_end();

  carrier by_;
  life other_life_;
  bool lasting_;
  bool ended_ = false;
};

}  // namespace weft::soak
