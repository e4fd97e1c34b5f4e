#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <random>

#include "scenario.hpp"
#include "world.hpp"

namespace weft::test {

/// What the parties of one run share.
struct stage {
  [[nodiscard]] std::uint64_t below(std::uint64_t bound) { return random() % bound; }
  [[nodiscard]] bool one_in(std::uint64_t odds) { return below(odds) == 0; }
  /// Mostly none.
  [[nodiscard]] limit time_limit() {
    return !patient && one_in(4) ? limit{below(300) * 1us} : forever;
  }

  world& sim;
  coverage& reached;
  std::mt19937_64 random;
  std::size_t open_operations = 0;
  bool patient = false;
};

/// Throws `std::logic_error` unless `condition` holds.
void require(bool condition, const char* rule);

/// The application at one end of a connection. It sends numbered messages in five streams: two tags
/// on each of two channels, and one channel that is read by its engine's any-peer receives.
class party {
 public:
  static constexpr std::size_t streams = 5;
  static constexpr std::size_t any_peer_stream = 4;

  party(stage& on, node& at, peer other_end) noexcept
      : home{at}, handle{std::move(other_end)}, on_{on} {}

  void send_one();
  /// Has `other` lend memory, reads or writes it, and lets `other` take it back meanwhile.
  void borrow();
  void close();

  /// Notes a message that `other` sent.
  void on_message(std::uint64_t tag, std::size_t size, std::span<const std::byte> data);
  void on_discarded(std::uint64_t tag);

  /// Every operation has ended: checks what became of this party's sends.
  void check(bool connection_lost) const;

  node& home;
  peer handle;
  party* other = nullptr;

 private:
  struct sent_message {
    std::size_t size = 0;
    std::error_code result;
    bool copied = false;  // Then only the close tells that the peer closed first.
    bool delivered = false;
    bool discarded = false;
  };

  void send_batch(std::size_t stream);
  sent_message& take(std::uint64_t tag);

  stage& on_;
  std::array<std::deque<sent_message>, streams> sent_;
  std::array<std::uint64_t, streams> next_expected_{};
  std::error_code close_result_;
};

/// Reads one stream, one receive at a time and in every way there is, until it ends.
class reader {
 public:
  using party_finder = std::function<party&(const peer&)>;

  reader(stage& on, node& at, receiver from, std::size_t stream, party_finder find)
      : on_{on},
        home_{at},
        from_{std::move(from)},
        wanted_{stream << 32U, ~0ULL << 32U},
        find_{std::move(find)} {}

  void next();

  [[nodiscard]] bool over() const noexcept { return ended_ || home_.frozen; }

 private:
  void after(std::error_code error);
  void receive_into_buffer();
  void receive_batch();
  void on_probed(arrival claimed);
  void on_owned(std::error_code error, const message& got);

  stage& on_;
  node& home_;
  receiver from_;
  match wanted_;
  party_finder find_;
  std::size_t buffer_bytes_ = 100;
  int losses_ = 0;
  bool ended_ = false;
};

}  // namespace weft::test
