#pragma once

#include <cstdint>
#include <optional>
#include <system_error>

#include <weft/detail/accessing.hpp>
#include <weft/detail/messaging.hpp>

#include "messages/message_sender.hpp"
#include "transfers/transfer_receiver.hpp"

namespace weft::detail {

class access_client;

/// A read or write that the peer has been asked for. It ends when the peer has said how it went,
/// its buffer is free, and its notification has been sent.
class issued_access : public memory::keyed_hooks<issued_access> {
 public:
  issued_access(access_client& client, access_operation& subject,
                std::uint64_t transfer_id) noexcept
      : id{transfer_id}, client_{client}, subject_{subject} {}

  const std::uint64_t id;

 private:
  friend class access_client;

  // Either kind of transfer, which reports its end here.
  template <class Transfer>
  struct moving final : Transfer {
    template <class... Args>
    explicit moving(issued_access& of, Args&&... args)
        : Transfer{std::forward<Args>(args)...}, owner{of} {}
    void on_end(std::error_code error) override { owner.on_buffer_free(error); }
    issued_access& owner;
  };

  struct notice final : send_operation {
    notice(issued_access& of, std::uint64_t notified_tag) noexcept
        : send_operation{of.subject_.target, notified_tag}, owner{of} {}
    void deliver() override { owner.finish(error); }
    void discard() noexcept override { owner.finish(error); }
    issued_access& owner;
  };

  void on_buffer_free(std::error_code error);
  void on_outcome(std::error_code error);
  void go_on();
  void give_up_notice();
  void finish(std::error_code error);

  access_client& client_;
  access_operation& subject_;
  std::optional<moving<incoming_transfer>> reading_;
  std::optional<moving<outgoing_transfer>> writing_;
  std::optional<notice> notice_;
  std::error_code error_;
  bool buffer_free_ = false;
  bool answered_ = false;
};

/// One connection's reads and writes of its peer's memory.
class access_client {
 public:
  access_client(runtime& engine, frame_writer& writer, transfer_sender& outgoing,
                transfer_receiver& incoming, message_sender& messages) noexcept
      : engine_{engine},
        writer_{writer},
        outgoing_{outgoing},
        incoming_{incoming},
        messages_{messages} {}

  void start(access_operation& started);
  [[nodiscard]] bool withdraw(access_operation& cancelled);
  [[nodiscard]] verdict on_outcome(const outcome_frame& frame);

  void issue_waiting();
  void fail_waiting(std::error_code error);
  /// The peer will answer no more, and every transfer has ended.
  void fail_unanswered(std::error_code error);

  [[nodiscard]] bool all_issued() const noexcept { return waiting_.empty(); }
  [[nodiscard]] bool idle() const noexcept { return waiting_.empty() && issued_ == 0; }

 private:
  friend class issued_access;

  void issue(access_operation& next);

  runtime& engine_;
  frame_writer& writer_;
  transfer_sender& outgoing_;
  transfer_receiver& incoming_;
  message_sender& messages_;
  memory::intrusive_list<operation> waiting_;
  memory::keyed_queue<issued_access, issued_access, &issued_access::id> unanswered_;
  std::size_t issued_ = 0;
};

}  // namespace weft::detail
