#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/export.hpp>
#include <weft/message.hpp>

namespace weft {

/// A message that a probe has claimed, so that no receive can match it. Read it or discard it,
/// once. Dropping it unread, on any thread, puts the message back in its place.
class WEFT_EXPORT arrival {
 public:
  arrival() noexcept = default;
  arrival(receipt about, detail::claim claimed) noexcept
      : about_{std::move(about)}, claimed_{std::move(claimed)} {}
  arrival(arrival&& other) noexcept
      : about_{std::move(other.about_)}, claimed_{std::move(other.claimed_)} {
    other.about_.tag = other.about_.size = 0;
  }
  /// Drops the message that this had claimed, and leaves `other` empty.
  arrival& operator=(arrival&& other) noexcept {
    claimed_ = std::move(other.claimed_);
    about_ = std::exchange(other.about_, {});
    return *this;
  }
  ~arrival() = default;

  [[nodiscard]] std::uint64_t tag() const noexcept { return about_.tag; }
  [[nodiscard]] std::size_t size() const noexcept { return about_.size; }
  [[nodiscard]] const peer& source() const noexcept { return about_.source; }
  /// Whether the message is still to be read or discarded.
  [[nodiscard]] bool unread() const noexcept { return claimed_.get() != nullptr; }

  /// As `receiver::async_receive`, for this message. If it does not fit, it goes back in its place.
  /// A large one that its sender has cancelled meanwhile gives `errc::withdrawn`.
  template <mutable_buffers Buffers, class Token>
  auto async_read(const Buffers& space, Token&& token) {
    return read<detail::with_buffers<detail::buffer_receive, Buffers>>(std::forward<Token>(token),
                                                                       space);
  }

  /// The same, into memory that the result owns.
  template <class Token>
  auto async_read(Token&& token) {
    return read<detail::owning_receive>(std::forward<Token>(token));
  }

  /// Throws the message away. A large one never moves, and its send succeeds.
  void discard() { take_claim().give_up(true); }

 private:
  template <class Operation, class Token, class... Space>
  auto read(Token&& token, const Space&... space) {
    detail::claim taken = take_claim();
    const detail::handle& from = detail::handle_of(about_.source);
    return detail::initiate_receive<Operation>(
        std::forward<Token>(token), from, [&] { return taken.at_hand(); }, space...,
        std::move(taken));
  }

  /// Throws `std::logic_error` if the message has been read or discarded.
  detail::claim take_claim();

  receipt about_;
  detail::claim claimed_;
};

inline std::tuple<arrival> detail::probe::take_results() noexcept {
  return arrival{{arrived_tag, size, peer{take_source()}}, std::move(claimed)};
}

}  // namespace weft
