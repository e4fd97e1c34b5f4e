#pragma once

#include <chrono>
#include <type_traits>
#include <utility>

#include <asio/async_result.hpp>

namespace weft {

template <class Token>
struct timeout_token {
  std::chrono::nanoseconds limit;
  Token inner;
};

/// Cancels one of weft's operations if it is still pending after `limit`, which it then reports as
/// `asio::error::operation_aborted`. Unlike racing a receive against a timer, this cannot lose a
/// message.
template <class Rep, class Period, class Token>
[[nodiscard]] timeout_token<std::decay_t<Token>> timeout(std::chrono::duration<Rep, Period> limit,
                                                         Token&& token) {
  using std::chrono::nanoseconds;
  // Compared as floating point, so that `hours::max()` does not overflow into the past.
  const std::chrono::duration<double> wide = limit;
  const nanoseconds bounded = wide <= nanoseconds::zero() ? nanoseconds::zero()
                              : wide < nanoseconds::max() ? std::chrono::ceil<nanoseconds>(limit)
                                                          : nanoseconds::max();
  return {bounded, std::forward<Token>(token)};
}

}  // namespace weft

// weft's initiations take a time limit as an optional last argument. It goes into the engine's own
// timer queue, so a timeout costs no allocation and no system call.
template <class Token, class Signature>
struct asio::async_result<weft::timeout_token<Token>, Signature>
    : asio::async_result<Token, Signature> {
  template <class Initiation, class Adapted, class... Args>
  static auto initiate(Initiation&& initiation, Adapted&& adapted, Args&&... args)
      -> decltype(asio::async_initiate<Token, Signature>(std::forward<Initiation>(initiation),
                                                         std::declval<Token&>(),
                                                         std::forward<Args>(args)...,
                                                         std::chrono::nanoseconds{})) {
    const std::chrono::nanoseconds limit = adapted.limit;
    Token inner = std::forward<Adapted>(adapted).inner;
    return asio::async_initiate<Token, Signature>(std::forward<Initiation>(initiation), inner,
                                                  std::forward<Args>(args)...,
                                                  std::chrono::nanoseconds{limit});
  }
};
