#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>

#include <weft/call_server.hpp>
#include <weft/memory/block_cache.hpp>

#include "parked_handler.hpp"
#include "served_call.hpp"

namespace weft::detail {

/// Runs the calls of all a server's peers, which take turns, on a bounded set of workers.
///
/// A worker is a spawned coroutine that runs one handler after another. Spawning for each call
/// would cost allocations and a trip through the executor's queue.
class dispatcher : public std::enable_shared_from_this<dispatcher> {
 public:
  explicit dispatcher(const call_server_options& chosen) noexcept : settings{chosen} {}

  /// False if the id is taken.
  [[nodiscard]] bool add(std::uint32_t id, std::unique_ptr<any_method> served);

  void on_peer_added() noexcept { ++peers_; }
  /// `running_on` is false if the executor has shut down.
  void on_peer_removed(bool running_on) noexcept;

  /// Puts the peer in the queue, if it has a call that may run.
  void offer_turn(served_peer& candidate) noexcept;
  /// Starts every call that may run. A handler runs inside this until it first suspends.
  void dispatch() noexcept;

  const call_server_options settings;
  memory::block_cache blocks{1 << 20};  ///< For the calls.

 private:
  struct worker : memory::list_hook<> {
    call_turn turn;
    asio::cancellation_signal signal;
    parked_handler resting;  ///< While it has no call.
  };

  [[nodiscard]] call_turn next_turn();
  void hire(call_turn turn) noexcept;
  void end_turn(call_turn& ended) noexcept;
  static asio::awaitable<void> work(std::shared_ptr<dispatcher> self, worker& me);
  asio::awaitable<void> async_rest(worker& idle);
  /// Not valid if the call has failed instead.
  asio::awaitable<void> handler_for(served_call& call);

  std::unordered_map<std::uint32_t, std::unique_ptr<any_method>> methods_;
  memory::intrusive_list<served_peer> queued_;
  memory::intrusive_list<worker> idle_;
  std::size_t running_ = 0;
  std::size_t peers_ = 0;
};

}  // namespace weft::detail
