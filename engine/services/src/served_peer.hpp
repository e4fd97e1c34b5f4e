#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <system_error>

#include "served_call.hpp"

namespace weft::detail {

/// The serving side of one channel of one peer. Its hook is for the dispatcher's queue.
///
/// It takes every message as it comes, even while no handler may start, so that a cancel is never
/// stuck behind requests. Only a peer that oversteps `call_window` is left to wait for credit.
///
/// Its pending operations and running calls own it. When the last has gone, however that came
/// about, it completes the `async_serve`.
class served_peer : public memory::list_hook<>, public std::enable_shared_from_this<served_peer> {
 public:
  served_peer(std::shared_ptr<dispatcher> server, custom_operation& serving) noexcept;
  served_peer(const served_peer&) = delete;
  served_peer& operator=(const served_peer&) = delete;
  ~served_peer();

  void start() noexcept;
  /// Takes effect from a handler of its own, so it is safe in the middle of anything.
  void ask_to_stop() { stop_watching_.emit(asio::cancellation_type::total); }

  // For the dispatcher.

  [[nodiscard]] bool may_start() const noexcept;
  [[nodiscard]] call_turn start_next();
  /// True if the call, whose turn has begun, goes back to wait for its peer's others to end.
  [[nodiscard]] bool defer(served_call& call) noexcept;
  void on_handler_ended(served_call& call) noexcept;

 private:
  template <class Step>
  bool or_give_up(Step step) noexcept;
  [[nodiscard]] bool holds_too_much() const noexcept;

  void listen() noexcept;
  void on_probed(std::error_code error, arrival& next);
  void on_body(arrival& body);
  void on_request(arrival& request);
  void on_cancel(std::uint64_t id);
  void confirm_cancels() noexcept;

  void enqueue(served_call& call);
  void close(served_call& call) noexcept;
  void cancel(served_call& call);
  void send_answer(served_call& call);
  void retire(served_call& call, bool answered);
  void destroy(served_call& call) noexcept;
  void stop(std::error_code why);

  std::shared_ptr<dispatcher> server_;
  custom_operation& serving_;
  peer client_;

  memory::intrusive_list<served_call, held_by_peer> held_;  // Owned.
  memory::keyed_queue<served_call, served_call, &served_call::id> open_;
  memory::intrusive_list<served_call, awaiting_turn> waiting_;
  std::size_t started_ = 0;         // Running, or sending their answers.
  std::size_t unpacked_bytes_ = 0;  // Of the requests whose handlers are running.

  std::uint64_t last_id_ = 0;
  arrival next_body_;  // Its request is the next message.
  std::uint64_t unconfirmed_cancel_ = 0;

  bool listening_ = false;
  bool confirming_ = false;
  bool stopped_ = false;
  std::error_code ending_;
  asio::cancellation_signal stop_watching_;
  asio::cancellation_signal stop_listening_;
  asio::cancellation_signal stop_confirming_;
};

}  // namespace weft::detail
