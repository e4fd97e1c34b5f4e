#pragma once

#include <cstdint>
#include <memory>
#include <system_error>

#include <weft/arrival.hpp>
#include <weft/detail/calling.hpp>

namespace weft::detail {

/// The calling side of one channel of one peer.
///
///   waiting --> open ----------------------> closed --> complete
///            request sent,               answered or    no step holds
///            within `call_window`         given up       its memory
///
/// One probe serves all the open calls, which are found by id. So an answer that finds no call is
/// late, and can be thrown away unread without any record of the calls that were given up.
class call_channel : public std::enable_shared_from_this<call_channel> {
 public:
  explicit call_channel(peer server) noexcept : server_{std::move(server)} {}

  void submit(call_operation& call);
  void cancel(call_operation& call);

 private:
  enum class listening : std::uint8_t { no, for_answers, for_late_answers, stopping };
  class step_guard;

  void give_up(call_operation& call, std::error_code why) noexcept;
  void review(call_operation& call) noexcept;
  void work() noexcept;
  bool take_a_step();

  void launch(call_operation& call);
  void advance(call_operation& call);
  void on_request_sent(call_operation& call, std::error_code error);

  bool adjust_probe();
  void on_probed(std::error_code error, arrival& answer);
  void stop_awaiting(std::error_code why) noexcept;
  void on_answer(call_operation& call, arrival& answer);

  peer server_;
  memory::intrusive_list<operation> waiting_;
  memory::intrusive_list<operation> changed_;
  memory::keyed_queue<call_operation, call_operation, &call_operation::id> open_;
  bool working_ = false;
  bool reserved_ = false;

  listening listening_ = listening::no;
  asio::cancellation_signal stop_listening_;
  std::uint64_t unseen_cancel_ = 0;  // The last one sent, until the server has seen it.
};

}  // namespace weft::detail
