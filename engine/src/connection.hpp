#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <system_error>

#include <weft/counters.hpp>
#include <weft/detail/connecting.hpp>
#include <weft/transport/session.hpp>

#include "borrower.hpp"
#include "budget.hpp"
#include "frame_reader.hpp"
#include "frame_writer.hpp"
#include "inbound.hpp"
#include "lender.hpp"
#include "outbound.hpp"
#include "transfer_receiver.hpp"
#include "transfer_sender.hpp"

namespace weft::detail {

class core;
struct scheduled;
struct orphaned;

/// One peer: the parts that serve it, when each gets to work, and how it all ends.
///
/// Either side closes with `closing`. Each sends `fin` once it has nothing more to send, and the
/// session ends when both have. The connection lives on while it is leased. Without a lease it is
/// an orphan, and lives on while it has unread messages, for the receives that take any peer's.
class connection final : public memory::list_hook<>,
                         public memory::list_hook<scheduled>,
                         public memory::list_hook<orphaned>,
                         transport::session_observer {
 public:
  /// What a peer takes from its engine's budget: its first channel, and a packet being received.
  static constexpr std::size_t cost_bytes = base_window_bytes + transport::largest_packet_bytes;

  /// `dialled_by` hears whether the session opens. The engine's budget must have room.
  connection(core& engine, std::unique_ptr<transport::session> carrier, dialling* dialled_by);
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection();

  [[nodiscard]] core& engine() const noexcept { return engine_; }
  [[nodiscard]] bool has_session() const noexcept { return session_ != nullptr; }
  [[nodiscard]] transport::session& session() const noexcept { return *session_; }
  /// Null unless the peer's bytes can go straight into memory.
  [[nodiscard]] memory::registrar* direct_access() const noexcept;

  [[nodiscard]] inline lease_ptr lease() noexcept;
  /// A lease counts until its end has come through the inbox.
  [[nodiscard]] bool leased() const noexcept { return lease_.terms > 0; }
  /// Throws away an orphan's messages that no receive is known to want, and says how many.
  std::size_t evict() noexcept;

  /// Asks for `take_in` and `end_turn`.
  inline void schedule() noexcept;
  void take_in();
  void end_turn();

  void close();
  void await_end(end_operation& waiting);
  /// Ends the session at once.
  void drop(std::error_code why) noexcept;
  /// The same, with nothing more read and nobody waiting for the result of dialling.
  void abort();

  void on_closing();
  [[nodiscard]] verdict on_fin();

  void count_sent(std::size_t bytes) noexcept {
    ++traffic.messages_sent;
    traffic.bytes_sent += bytes;
  }
  void count_received(std::size_t bytes) noexcept {
    ++traffic.messages_received;
    traffic.bytes_received += bytes;
  }
  [[nodiscard]] peer_counters counters() const noexcept;

 private:
  core& engine_;
  std::unique_ptr<transport::session> session_;
  budget funds_;

 public:
  const std::uint64_t serial_number;
  frame_writer writer;
  transfer_sender transfers_out{writer};
  transfer_receiver transfers_in{writer};
  outbound out{*this, writer};
  inbound in{*this, funds_};
  lender lent{*this};
  borrower borrowed{*this};
  frame_reader reader{*this};
  peer_counters traffic;

 private:
  void on_activity() override;
  void on_resumed(std::error_code broke_with) override;
  void on_tick() override;

  [[nodiscard]] bool session_is(transport::session::phase wanted) const noexcept {
    return session_ && session_->current_phase() == wanted;
  }
  void take_acknowledgement();
  void send();
  void send_closing();
  void wind_up();
  void fail_outgoing();
  void reserve_only(std::size_t bytes) noexcept;
  [[nodiscard]] std::error_code unacknowledged() const noexcept;
  void report_end();

  dialling* dialled_by_;
  detail::lease lease_{this};
  std::size_t reserved_bytes_ = 0;  // Of the engine's budget, beside what its channels have.
  memory::intrusive_list<operation> awaiting_end_;

  std::uint64_t acknowledged_ = 0;
  std::error_code lost_;  // Why the session ended, for what it did not deliver.
  bool closing_ = false;
  bool closing_sent_ = false;
  bool closing_received_ = false;
  bool fin_sent_ = false;
  bool fin_received_ = false;
};

}  // namespace weft::detail
