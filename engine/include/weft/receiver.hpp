#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <system_error>
#include <utility>

#include <weft/detail/awaited.hpp>
#include <weft/detail/messaging.hpp>
#include <weft/detail/values.hpp>
#include <weft/export.hpp>
#include <weft/match.hpp>
#include <weft/options.hpp>

namespace weft {

class receiver;

namespace detail {
inline const handle& handle_of(const receiver& from) noexcept;
inline handle& handle_of(receiver& from) noexcept;
}  // namespace detail

/// The receives of one channel: from one peer if this is a `peer`, and from all if it is an
/// `engine` or one of its channels.
///
/// Messages match in the order sent, and the oldest waiting receive wins. Once a peer has ended and
/// no message of its matches, a receive bound to it ends with `asio::error::eof` or
/// `errc::peer_lost`; one for any peer goes on waiting. It gets such an error only in place of a
/// large message that was lost while later ones arrived.
///
/// Cancelling a receive aborts it at once, with nothing consumed, unless a large message is already
/// moving into it. Then it ends as that transfer does.
class WEFT_EXPORT receiver {
 public:
  using executor_type = asio::any_io_executor;

  receiver() noexcept = default;
  explicit receiver(detail::handle subject) noexcept : handle_{std::move(subject)} {}

  /// Receives into `space`, whose memory must stay valid until the handler runs. Completes with
  /// `(error_code, receipt)`. A message that does not fit gives `errc::message_too_large`, is
  /// described by the receipt, and stays queued.
  template <mutable_buffers Buffers, class Token>
  auto async_receive(match wanted, const Buffers& space, Token&& token) const {
    return start<detail::with_buffers<detail::buffer_receive, Buffers>>(std::forward<Token>(token),
                                                                        wanted, space, wanted);
  }

  /// Receives into memory that the result owns. Completes with `(error_code, message)`. A message
  /// over `options::owned_message_limit_bytes` gives `errc::message_too_large`, and stays queued.
  template <class Token>
  auto async_receive(match wanted, Token&& token) const {
    return start<detail::owning_receive>(std::forward<Token>(token), wanted, wanted);
  }

  /// As an owning receive, for a message that is a pack buffer of one `T`. Completes with
  /// `(error_code, T)`. One that does not unpack is consumed, and gives a `pack_errc` and `T()`.
  template <self_contained T, class Token>
  auto async_receive_value(match wanted, Token&& token) const {
    return start<detail::value_receive<T>>(std::forward<Token>(token), wanted, wanted, nullptr);
  }

  /// And tells `about`, which must stay valid until the handler runs, the message's tag, size and
  /// source, even if it does not unpack.
  template <self_contained T, class Token>
  auto async_receive_value(match wanted, receipt& about, Token&& token) const {
    return start<detail::value_receive<T>>(std::forward<Token>(token), wanted, wanted, &about);
  }

  /// Claims a message without reading it. Completes with `(error_code, arrival)`.
  template <class Token>
  auto async_probe(match wanted, Token&& token) const {
    return start<detail::probe>(std::forward<Token>(token), wanted, wanted);
  }

  /// Fills each of `slots` in turn, as a loop of receives would. They and their memory must stay
  /// valid until the handler runs. Completes with `(error_code, count)`: after an error or a
  /// cancel, the first `count` are filled and the others have consumed nothing. With
  /// `errc::message_too_large`, the next slot describes the message that did not fit.
  ///
  /// `total` cancellation has an effect only while it has matched nothing, and only if the handler
  /// runs on the engine's executor.
  template <class Token>
  auto async_receive_all(std::span<incoming> slots, Token&& token) const {
    return detail::initiate<detail::batch_receive>(std::forward<Token>(token), handle_.checked(),
                                                   slots, slots.size());
  }

  /// The same, but it waits only for the first, and fills as many more as it can without waiting.
  template <class Token>
  auto async_receive_some(std::span<incoming> slots, Token&& token) const {
    return detail::initiate<detail::batch_receive>(std::forward<Token>(token), handle_.checked(),
                                                   slots, std::size_t{1});
  }

  /// Receives a message that has wholly arrived and that no waiting receive wants. Nothing and no
  /// error means: await instead. Look at `error` first, since with `errc::message_too_large` the
  /// receipt describes a message that was not delivered.
  template <mutable_buffers Buffers>
  std::optional<receipt> try_receive(match wanted, const Buffers& space,
                                     std::error_code& error) const;

  [[nodiscard]] executor_type get_executor() const { return handle_.checked().engine().executor; }

  /// What its engine was made with.
  [[nodiscard]] const options& engine_options() const;

 protected:
  [[nodiscard]] const detail::handle& handle() const noexcept { return handle_; }
  /// Throws `std::out_of_range` past 65535.
  [[nodiscard]] detail::handle handle_of_channel(std::size_t number) const;

 private:
  friend const detail::handle& detail::handle_of(const receiver& from) noexcept;
  friend detail::handle& detail::handle_of(receiver& from) noexcept;

  template <class Operation, class Token, class... Args>
  auto start(Token&& token, match wanted, const Args&... args) const {
    return detail::initiate_receive<Operation>(
        std::forward<Token>(token), handle_.checked(),
        [&] { return detail::seems_at_hand(handle_, wanted.tag, wanted.mask); }, args...);
  }

  detail::handle handle_;
};

inline const detail::handle& detail::handle_of(const receiver& from) noexcept {
  return from.handle_;
}
inline detail::handle& detail::handle_of(receiver& from) noexcept { return from.handle_; }

}  // namespace weft
