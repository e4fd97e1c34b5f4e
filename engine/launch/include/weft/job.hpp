// The processes that a launcher such as `mpirun` has started together.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/custom_operation.hpp>
#include <weft/engine.hpp>
#include <weft/export.hpp>
#include <weft/join_error.hpp>

namespace weft {

struct join_options {
  /// Between ranks that cannot share a ring: `tcp`, `udp` or `ofi+PROVIDER`. With `shm`, such ranks
  /// are an error.
  std::string transport = "tcp";
  /// Where that transport listens: a name such as `eth0`, a subnet such as `10.1.0.0/16`, or an
  /// address. If empty, the interface of the default route, or else the first but for loopback.
  std::string interface{};
  /// If false, this rank uses the transport even towards its own host.
  bool use_ring = true;
  /// For the whole join, and so for the last rank to start.
  std::chrono::nanoseconds timeout = std::chrono::seconds{60};
};

/// This process's place in a job, and a peer for each rank. It is a bundle of handles: it can be
/// copied, and destroyed on any thread, and a peer closes when its last handle goes.
class WEFT_EXPORT job {
 public:
  /// Has no ranks.
  job() noexcept = default;
  job(std::size_t own_rank, std::vector<peer> all, std::vector<std::string> transports) noexcept
      : rank_{own_rank}, peers_{std::move(all)}, transports_{std::move(transports)} {}
  job(const job&) = default;
  job(job&& other) noexcept { *this = std::move(other); }
  job& operator=(const job&) = default;
  job& operator=(job&& other) noexcept {
    rank_ = std::exchange(other.rank_, 0);
    peers_ = std::exchange(other.peers_, {});
    transports_ = std::exchange(other.transports_, {});
    return *this;
  }
  ~job() = default;

  [[nodiscard]] std::size_t rank() const noexcept { return rank_; }
  [[nodiscard]] std::size_t size() const noexcept { return peers_.size(); }

  /// What is sent to `job[job.rank()]` is received from it. Throws `std::out_of_range`.
  [[nodiscard]] const peer& operator[](std::size_t other) const { return peers_[checked(other)]; }
  /// In the order of their ranks.
  [[nodiscard]] std::span<const peer> peers() const noexcept { return peers_; }
  /// For the source of an any-peer receive. Nothing if it is not of this job. Takes linear time.
  [[nodiscard]] std::optional<std::size_t> rank_of(const peer& source) const noexcept;
  /// `self`, `shm`, or the scheme of the chosen transport. Throws `std::out_of_range`.
  [[nodiscard]] const std::string& transport_to(std::size_t other) const {
    return transports_[checked(other)];
  }

 private:
  [[nodiscard]] std::size_t checked(std::size_t other) const;

  std::size_t rank_ = 0;
  std::vector<peer> peers_;
  std::vector<std::string> transports_;
};

namespace detail {

class joining;

class WEFT_EXPORT join_operation : public custom_operation {
 public:
  using signature = void(std::error_code, job);

  join_operation(origin subject, join_options wanted) noexcept
      : custom_operation{std::move(subject)}, chosen{std::move(wanted)} {}

  void begin() final;
  [[nodiscard]] bool withdraw() final;
  void on_cancellation(asio::cancellation_type asked) final {
    if (is_terminal(asked)) cancel();
  }
  std::tuple<job> take_results() noexcept { return std::move(joined); }

  join_options chosen;
  job joined;

 protected:
  ~join_operation() = default;

 private:
  std::shared_ptr<joining> attempt_;
};

}  // namespace detail

/// Connects `joiner` to every rank of the job that started this process, each of which must call
/// this too. With no launcher, that is a job of one. Completes with `(error_code, job)`; see
/// `join_errc`. Until then it uses channel 65535 of its peers.
///
/// Cancelling aborts it at once. Under a launcher, this process then cannot join again, so only
/// `terminal` cancellation has an effect.
template <class Token>
auto async_join(const engine& joiner, join_options chosen, Token&& token) {
  return async_start<detail::join_operation>(joiner, std::forward<Token>(token), std::move(chosen));
}

template <class Token>
auto async_join(const engine& joiner, Token&& token) {
  return async_join(joiner, join_options{}, std::forward<Token>(token));
}

}  // namespace weft
