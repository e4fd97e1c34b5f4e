#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <system_error>

#include <weft/counters.hpp>
#include <weft/detail/connecting.hpp>
#include <weft/transport/session.hpp>

#include "access/access_client.hpp"
#include "access/access_server.hpp"
#include "closing.hpp"
#include "messages/matcher.hpp"

namespace weft::detail {

struct orphaned;

/// Hears whether a session that was dialled opens.
class dial_observer {
 public:
  virtual void on_connected(lease_ptr peer) = 0;
  virtual void on_failed(std::error_code why) noexcept = 0;

 protected:
  ~dial_observer() = default;
};

/// One peer: it owns the parts that serve it, says when each gets to work, and ends them.
///
/// It lives on after its session while it is leased. Without a lease it is an orphan, and lives on
/// while it has unread messages, for the receives that take any peer's.
class connection final : public memory::list_hook<>,
                         public memory::list_hook<orphaned>,
                         public transport::session_observer,
                         frame_handler {
 public:
  /// What a peer takes from its engine's budget: its first channel, and a packet being received.
  static constexpr std::size_t cost_bytes = base_window_bytes + transport::largest_packet_bytes;

  /// What all the connections of an engine share.
  struct commons {
    runtime& engine;
    matcher& matching;
    grant_table& grants;
    budget funds;
    std::size_t sessions = 0;
    std::uint64_t connections_made = 0;
  };

  /// The engine's budget must have room.
  connection(commons& all, std::unique_ptr<transport::session> carrier, dial_observer* dialled_by);
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection();

  [[nodiscard]] bool has_session() const noexcept { return session_ != nullptr; }
  [[nodiscard]] lease_ptr hold() noexcept { return lease_ptr{lease_}; }
  /// A lease counts until its end has come through the inbox.
  [[nodiscard]] bool leased() const noexcept { return lease_.terms > 0; }
  /// Throws away an orphan's messages that no receive is known to want, and says how many.
  std::size_t evict() noexcept;

  void take_in();
  void end_turn();

  void close();
  void await_end(end_operation& waiting);
  /// Ends the session at once.
  void drop(std::error_code why) noexcept { writer_.end_session(why); }
  /// The same, with nothing more read and nobody waiting for the result of dialling.
  void abort();

  // For the operations.
  [[nodiscard]] message_sender& sender() noexcept { return sender_; }
  [[nodiscard]] message_reader& reader() noexcept { return reader_; }
  [[nodiscard]] access_client& accesses() noexcept { return client_; }
  [[nodiscard]] frame_writer& writer() noexcept { return writer_; }

  [[nodiscard]] std::uint64_t number() const noexcept { return number_; }
  [[nodiscard]] std::size_t unread_bytes() const noexcept { return receiver_.unread_bytes(); }
  [[nodiscard]] peer_counters counters() const noexcept;

 private:
  void on_ended() noexcept override;
  void on_resumed(std::error_code broke_with) override;
  void on_tick() override;
  // In frame_dispatch.cpp.
  verdict on_frame(frame_type type, std::span<const std::byte>& body, unmatched policy) override;
  void on_closing();
  [[nodiscard]] verdict on_fin();

  [[nodiscard]] bool session_is(transport::session::phase wanted) const noexcept {
    return session_ && session_->current_phase() == wanted;
  }
  void take_acknowledgement();
  void send();
  void send_closing();
  void disconnect();
  void wind_up();
  void fail_outgoing();
  void reserve_only(std::size_t bytes) noexcept;
  [[nodiscard]] std::error_code unacknowledged() const noexcept;
  void report_end();

  commons& all_;
  runtime& engine_;
  std::unique_ptr<transport::session> session_;
  const std::uint64_t number_ = ++all_.connections_made;
  lease lease_{engine_, this};
  budget funds_{engine_.settings.peer_budget_bytes, &all_.funds};

  frame_writer writer_{*session_, *this};
  transfer_sender outgoing_{writer_};
  transfer_receiver incoming_{writer_};
  message_sender sender_{engine_, writer_, outgoing_, number_};
  message_receiver receiver_{engine_, all_.matching, funds_, writer_, incoming_, lease_};
  message_reader reader_{engine_, all_.matching.readers, writer_, receiver_, *this};
  access_client client_{engine_, writer_, outgoing_, incoming_, sender_};
  access_server server_{
      engine_, all_.grants, writer_, outgoing_, incoming_, number_, [this] { disconnect(); }};
  closing closing_;
  transport::stall_watch receiving_;

  dial_observer* dialled_by_;
  std::size_t reserved_bytes_ = 0;  // Of the engine's budget, beside what its channels have.
  memory::intrusive_list<operation> awaiting_end_;
  std::uint64_t acknowledged_ = 0;
  std::error_code lost_;               // Why the session ended, for what it did not deliver.
  transport::session_counters final_;  // Of that session.
};

}  // namespace weft::detail
