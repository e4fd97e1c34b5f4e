#include "alltoall.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <memory>
#include <new>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>
#include <fmt/format.h>

#include "batch.hpp"
#include "common/longer_batch.hpp"
#include "failure.hpp"
#include "report.hpp"
#include "stats.hpp"
#include "window.hpp"

namespace weft::tool {
namespace {

using asio::use_awaitable;

constexpr std::uint64_t shuffle_tag = 1;

/// One rank's part at one size. In a round it sends a window of messages to each partner, and
/// checks a window from each. Its partners are the other ranks, or in a job of one, itself.
class shuffler {
 public:
  shuffler(const job& ranks, std::size_t size)
      : job_{ranks},
        size_{size},
        partners_{std::max<std::size_t>(ranks.size() - 1, 1)},
        slots_{partners_ * window_for(size * partners_)},
        bytes_{new (std::nothrow) std::byte[2 * slots_ * size]} {
    if (!bytes_)
      throw failure{failed, fmt::format("no memory for {} messages of {} bytes", 2 * slots_, size)};
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      in_[slot % partners_].push_back({shuffle_tag, space(slot)});
      out_[slot % partners_].push_back({shuffle_tag, space(slots_ + slot)});
    }
  }

  /// Of all ranks together.
  [[nodiscard]] std::uint64_t messages_per_round() const { return job_.size() * slots_; }

  /// Returns the packets that this rank retransmitted.
  asio::awaitable<std::uint64_t> play(std::uint64_t rounds) {
    const std::uint64_t before = retransmits();
    for (round_ = rounds; round_ > 0; --round_) {
      for (std::size_t slot = 0; slot < slots_; ++slot)
        stamp(space(slots_ + slot), serial_number(slot, job_.rank()));
      co_await all_at_once(0, 2 * partners_, [this](std::size_t index, auto handler) {
        const std::size_t partner = index % partners_;
        if (index < partners_)
          return job_[source(partner)].async_receive_all(in_[partner], handler);
        job_[(job_.rank() + distance(partner)) % job_.size()].async_send_all(out_[partner],
                                                                             handler);
      });
      for (std::size_t slot = 0; slot < slots_; ++slot) {
        check(space(slot), serial_number(slot, source(slot)));
      }
    }
    co_return retransmits() - before;
  }

 private:
  // Each rank starts with its neighbour, so that they do not all fall on one at a time.
  [[nodiscard]] std::size_t distance(std::size_t slot) const { return 1 + slot % partners_; }
  [[nodiscard]] std::size_t source(std::size_t slot) const {
    return (job_.rank() + job_.size() - distance(slot)) % job_.size();
  }
  // No two messages of a batch share one, so a message that went astray shows.
  [[nodiscard]] std::uint64_t serial_number(std::size_t slot, std::size_t sender) const {
    return (round_ * slots_ + slot) * job_.size() + sender;
  }
  [[nodiscard]] asio::mutable_buffer space(std::size_t slot) const {
    return {bytes_.get() + slot * size_, size_};
  }

  [[nodiscard]] std::uint64_t retransmits() const {
    std::uint64_t total = 0;
    for (const peer& each : job_.peers()) total += each.counters().retransmits;
    return total;
  }

  const job& job_;
  std::size_t size_;
  std::size_t partners_;
  std::size_t slots_;
  std::unique_ptr<std::byte[]> bytes_;
  std::vector<std::vector<incoming>> in_{partners_};  // A batch for each partner.
  std::vector<std::vector<outgoing>> out_{partners_};
  std::uint64_t round_ = 0;
};

asio::awaitable<void> order_rounds(const job& ranks, std::size_t size, std::uint64_t rounds) {
  const auto request = serial::encoded(batch_request{workload::alltoall, size, 0, rounds});
  for (const peer& each : ranks.peers().subspan(1)) {
    co_await each.async_send(batch_tag, asio::buffer(request), use_awaitable);
  }
}

// Rank 0 orders batches of growing length, and times each until the last rank has checked its part.
asio::awaitable<void> lead_shuffles(const job& ranks, const settings& chosen) {
  print_heading(chosen);
  for (const std::size_t size : chosen.sizes) {
    shuffler part{ranks, size};
    measurement result{.size = size, .ranks = ranks.size()};
    // The first batch also makes and touches the buffers, so it never counts.
    for (std::uint64_t rounds = 1, batch = 0;; ++batch) {
      const auto start = std::chrono::steady_clock::now();
      co_await order_rounds(ranks, size, rounds);
      result.retransmits = co_await part.play(rounds);
      for (const peer& each : ranks.peers().subspan(1)) {
        const message answer = co_await each.async_receive(batch_tag, use_awaitable);
        result.retransmits += decoded<batch_result>(answer).retransmits;
      }
      result.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      result.messages = rounds * part.messages_per_round();
      if (batch > 0 && result.seconds >= chosen.seconds) break;
      if (batch > 0) rounds = longer_batch(rounds, result.seconds, chosen.seconds);
    }
    print_row(chosen, result);
  }
  co_await order_rounds(ranks, 0, 0);
}

asio::awaitable<void> follow_shuffles(const job& ranks) {
  std::optional<shuffler> part;
  for (std::uint64_t size = 0;;) {
    const auto request =
        decoded<batch_request>(co_await ranks[0].async_receive(batch_tag, use_awaitable));
    if (request.rounds == 0) co_return;
    if (std::exchange(size, request.size) != request.size || !part) part.emplace(ranks, size);
    const std::uint64_t retransmits = co_await part->play(request.rounds);
    const auto answer = serial::encoded(batch_result{retransmits});
    co_await ranks[0].async_send(batch_tag, asio::buffer(answer), use_awaitable);
  }
}

asio::awaitable<void> join_and_shuffle(engine& running, const settings& chosen) {
  join_options wanted = chosen.job;
  wanted.transport = chosen.transport;
  const job ranks = co_await async_join(running, wanted, use_awaitable);
  if (ranks.rank() != 0) co_return co_await follow_shuffles(ranks);
  co_await lead_shuffles(ranks, chosen);
  print_stats(chosen, running.counters());
}

}  // namespace

void alltoall(const settings& chosen) try {
  asio::io_context io{1};
  engine running{io.get_executor(), chosen.engine};
  asio::co_spawn(io, join_and_shuffle(running, chosen), [](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
  });
  io.run();
} catch (const std::system_error& error) {
  if (error.code() == join_errc::bad_option) throw failure{bad_usage, error.what()};
  if (error.code() == asio::error::eof) throw failure{failed, "another rank has left the shuffle"};
  throw;
}

}  // namespace weft::tool
