#pragma once

#include <memory>
#include <string>
#include <utility>

#include <weft/export.hpp>
#include <weft/peer.hpp>

namespace weft {

/// An address at which other engines connect. They need no pending accept, and their messages reach
/// the engine's any-peer receives at once. A listener alone does not keep `run()` from returning.
class WEFT_EXPORT listener {
 public:
  using executor_type = asio::any_io_executor;

  listener() noexcept = default;
  listener(detail::handle engine, std::weak_ptr<detail::acceptor> opened,
           std::string bound) noexcept
      : engine_{std::move(engine)}, acceptor_{std::move(opened)}, address_{std::move(bound)} {}
  listener(listener&&) noexcept = default;
  listener& operator=(listener&& other) noexcept;
  ~listener() { close(); }

  /// What to connect to, with the port that was bound.
  [[nodiscard]] const std::string& address() const noexcept { return address_; }

  /// Completes with `(error_code, peer)` for the next peer that has connected. Cancelling aborts it
  /// at once, and loses no peer.
  template <class Token>
  auto async_accept(Token&& token) const {
    return detail::initiate<detail::accept_operation>(std::forward<Token>(token), engine_.checked(),
                                                      acceptor_);
  }

  /// Refuses new peers, aborts pending accepts, and drops the peers that nobody has accepted. Later
  /// accepts fail with `errc::closed`.
  void close() noexcept;

  [[nodiscard]] executor_type get_executor() const { return engine_.checked().engine().executor; }

 private:
  detail::handle engine_;
  std::weak_ptr<detail::acceptor> acceptor_;
  std::string address_;
};

}  // namespace weft
