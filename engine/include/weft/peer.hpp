#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <system_error>
#include <utility>

#include <weft/counters.hpp>
#include <weft/detail/accessing.hpp>
#include <weft/detail/connecting.hpp>
#include <weft/export.hpp>
#include <weft/receiver.hpp>

namespace weft {

/// One channel of a connection to another engine.
///
/// A cheap, copyable handle. Pending operations, receipts, messages and arrivals are handles too,
/// and dropping the last closes the peer gracefully. A handle may be destroyed on any thread, even
/// after the engine. Operations start on the engine's executor; on an empty handle they throw
/// `std::logic_error`.
///
/// Here and in the other headers, cancelling means `weft::timeout` or any of Asio's three types of
/// cancellation, unless the operation names a type that has no effect on it.
class WEFT_EXPORT peer : public receiver {
 public:
  /// The largest message that never waits for its receive.
  static constexpr std::size_t eager_bytes = 16 << 10;

  /// The largest message that `try_send` takes.
  static constexpr std::size_t try_send_bytes = 1 << 20;

  using receiver::receiver;

  /// Sends `data`, whose memory must stay valid and unchanged until the handler runs. Completes
  /// with `(error_code)`. Success means that the memory is free again; `async_flush` tells of
  /// arrival. Above `eager_bytes`, a send may wait for its receive.
  ///
  /// Cancelling aborts the send at once, and it is never delivered, unless its bytes have begun to
  /// move. Then it ends as that transfer does.
  template <const_buffers Buffers, class Token>
  auto async_send(std::uint64_t tag, const Buffers& data, Token&& token) const {
    return detail::initiate_send<detail::with_buffers<detail::send_operation, Buffers>>(
        std::forward<Token>(token), handle().checked(), data, tag);
  }

  /// Sends each of `messages` in turn, as a loop of sends would, so one that waits for its receive
  /// holds up the rest, and later sends on this channel. They and their memory must stay valid
  /// until the handler runs. Completes with `(error_code, count)`: after an error or a cancel, the
  /// first `count` were sent, and the others failed as a single send would have.
  ///
  /// `total` cancellation has an effect only until the first has left, and only if the handler runs
  /// on the engine's executor.
  template <class Token>
  auto async_send_all(std::span<const outgoing> messages, Token&& token) const {
    return detail::initiate_send_all(std::forward<Token>(token), handle().checked(), messages);
  }

  /// Packs `value`, in described mode, before it returns, so the value need not outlive the call.
  /// Then as `async_send`, cancelling included. A failure to pack goes to the handler.
  template <packable T, class Token>
  auto async_send_value(std::uint64_t tag, const T& value, Token&& token) const {
    return detail::initiate_send<detail::value_send>(std::forward<Token>(token), handle().checked(),
                                                     tag, packed::of(pack_mode::described, value));
  }

  /// Sends a copy of `data` if that needs no waiting and overtakes no send on this channel. False
  /// and no error means: await instead. A copy for which the peer's window has no room waits on
  /// this side for its receive, and a flush or close waits behind it.
  template <const_buffers Buffers>
  bool try_send(std::uint64_t tag, const Buffers& data, std::error_code& error) const {
    return detail::try_send(handle().checked(), tag, detail::flattened{data}.list(), error);
  }

  /// Completes with `(error_code)` once the peer's engine holds every send that has completed, on
  /// any channel, and every send started before on this one. Cancelling ends only the wait.
  template <class Token>
  auto async_flush(Token&& token) const {
    return detail::initiate<detail::send_operation>(std::forward<Token>(token), handle().checked(),
                                                    detail::send_operation::flush{});
  }

  /// Closes all channels, in both directions, once the pending sends have ended. Completes with
  /// `(error_code)`: success if the peer's engine holds every send that was not cancelled. The
  /// other side's sends that no receive has matched fail with `eof`.
  ///
  /// Cancelling ends only the wait, and the close goes on. So `total` cancellation has no effect.
  template <class Token>
  auto async_close(Token&& token) const {
    return detail::initiate<detail::end_operation>(std::forward<Token>(token), handle().checked(),
                                                   detail::end_operation::role::close);
  }

  /// Completes with `(error_code)` when the connection has ended: with success if either side
  /// closed it, and otherwise with the cause. Cancelling ends only the wait.
  template <class Token>
  auto async_wait_closed(Token&& token) const {
    return detail::initiate<detail::end_operation>(std::forward<Token>(token), handle().checked(),
                                                   detail::end_operation::role::watch);
  }

  /// Reads the `remote` extents of what this peer has lent into `local`, which may be cut
  /// differently but must be as long in all, and must stay valid until the handler runs. Completes
  /// with `(error_code)`. After an error, `local` holds anything.
  ///
  /// Cancelling aborts it only while it waits behind 64 others. After that it runs to its end.
  template <mutable_buffers Buffers, class Token>
  auto async_read(const remote_handle& granted, extents remote, const Buffers& local,
                  Token&& token) const {
    return start_access(access::read, granted, std::move(remote), local, {},
                        std::forward<Token>(token));
  }

  /// The same the other way. Success means that every byte is in place. Accesses that are pending
  /// together, and messages, take effect in no particular order.
  ///
  /// Cancelling aborts it, with nothing written, until its bytes have begun to move.
  template <const_buffers Buffers, class Token>
  auto async_write(const remote_handle& granted, extents remote, const Buffers& local,
                   Token&& token) const {
    return start_access(access::write, granted, std::move(remote), local, {},
                        std::forward<Token>(token));
  }

  /// And then sends `notice`, if the write succeeded. Cancelling it while that waits for credit
  /// gives `errc::not_notified`. So `total` cancellation has an effect only while the write waits
  /// behind 64 others, and only if the handler runs on the engine's executor.
  template <const_buffers Buffers, class Token>
  auto async_write(const remote_handle& granted, extents remote, const Buffers& local,
                   notification notice, Token&& token) const {
    return start_access(access::write, granted, std::move(remote), local, notice,
                        std::forward<Token>(token));
  }

  /// Ends the connection now. The operations on it fail with `why`, which must be an error, and the
  /// other side's with `errc::peer_lost`. Messages that have arrived stay readable.
  void abort(std::error_code why = std::make_error_code(std::errc::connection_aborted)) const;

  /// Takes from this side's budget what the channel needs to receive, which otherwise happens when
  /// the peer first sends on it. False if there is no room, and so those sends would be refused.
  [[nodiscard]] bool reserve_channel() const;

  /// The same peer on channel `number`, from 0 to 65535, which has its own matching and credit.
  [[nodiscard]] peer channel(std::size_t number) const { return peer{handle_of_channel(number)}; }

  /// Of all channels together.
  [[nodiscard]] peer_counters counters() const;

  explicit operator bool() const noexcept { return static_cast<bool>(handle().held); }

  /// Whether both name the same connection, on whichever channels.
  friend bool operator==(const peer& left, const peer& right) noexcept {
    return left.handle().held == right.handle().held;
  }

 private:
  friend struct std::hash<peer>;

  template <class Buffers, class Token>
  auto start_access(access direction, const remote_handle& granted, extents remote,
                    const Buffers& local, std::optional<notification> notice, Token&& token) const {
    return detail::initiate<detail::with_buffers<detail::access_operation, Buffers>>(
        std::forward<Token>(token), handle().checked(), local, direction, granted,
        std::move(remote), notice);
  }
};

/// What a receive into a buffer got.
struct receipt {
  std::uint64_t tag = 0;
  std::size_t size = 0;
  peer source;  ///< On the channel that the message came by.
};

template <mutable_buffers Buffers>
[[gnu::always_inline]] inline std::optional<receipt> receiver::try_receive(
    match wanted, const Buffers& space, std::error_code& error) const {
  detail::found_message got;
  if (!detail::try_receive(handle_.checked(), wanted.tag, wanted.mask,
                           detail::flattened{space}.list(), got, error)) {
    return std::nullopt;
  }
  if (!got.source) got.source = handle_.held;
  return receipt{got.tag, got.size, peer{{std::move(got.source), handle_.channel}}};
}

inline std::tuple<receipt> detail::buffer_receive::take_results() noexcept {
  return receipt{arrived_tag, size, peer{take_source()}};
}

}  // namespace weft

template <>
struct std::hash<weft::peer> {
  std::size_t operator()(const weft::peer& hashed) const noexcept {
    return std::hash<const void*>{}(hashed.handle().held.get());
  }
};
