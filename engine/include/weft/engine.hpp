#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <weft/arrival.hpp>
#include <weft/batch.hpp>
#include <weft/counters.hpp>
#include <weft/export.hpp>
#include <weft/listener.hpp>
#include <weft/memory/call_site.hpp>
#include <weft/options.hpp>
#include <weft/region.hpp>

namespace weft {

/// A cheap, copyable handle to an engine, for code that works with one and does not own it. Once
/// the engine has been destroyed, its operations fail with `asio::error::operation_aborted`.
///
/// As a `receiver`, it takes messages from any of the engine's peers.
class WEFT_EXPORT engine_ref : public receiver {
 public:
  using receiver::receiver;

  /// Binds `address`, such as `tcp://127.0.0.1:0`. Throws `std::system_error`. A host name is
  /// looked up before this returns.
  /// Peers that connect there must prove `secret`, beside the engine's own.
  [[nodiscard]] listener listen(std::string_view address, std::string_view secret = {}) const;

  /// Completes with `(error_code, peer)`, within the peer timeout for each address of the host.
  /// Cancelling aborts it at once.
  template <class Token>
  auto async_connect(std::string_view address, Token&& token) const {
    return async_connect(address, {}, std::forward<Token>(token));
  }

  /// The same, to a listener that has a `secret` of its own.
  template <class Token>
  auto async_connect(std::string_view address, std::string_view secret, Token&& token) const {
    return detail::initiate<detail::connect_operation>(
        std::forward<Token>(token), handle().checked(), std::string{address}, std::string{secret});
  }

  /// A peer that receives what is sent to it. Throws `std::system_error`.
  [[nodiscard]] peer connect_to_self() const;

  /// The receives from any peer on channel `number`.
  [[nodiscard]] receiver channel(std::size_t number) const {
    return receiver{handle_of_channel(number)};
  }

  [[nodiscard]] engine_counters counters() const;
};

/// Moves messages from a coroutine on the application's executor, which must run one handler at a
/// time: an `io_context` with one thread, or a strand. It starts no thread.
class WEFT_EXPORT engine : public engine_ref {
 public:
  explicit engine(const executor_type& executor);
  engine(const executor_type& executor, const options& chosen);
  engine(engine&&) noexcept = default;
  engine& operator=(engine&& other) noexcept;

  /// Cancels every pending operation and closes every peer gracefully, so sends that have completed
  /// go on draining for as long as the executor runs.
  ~engine();

  /// Page-aligned memory, which holds anything at first. Throws `std::system_error`.
  [[nodiscard]] region allocate(std::size_t size,
                                memory::call_site where = memory::call_site::here());
  /// A region over the application's memory, which must stay mapped until it has been released.
  [[nodiscard]] region register_memory(asio::mutable_buffer bytes,
                                       memory::call_site where = memory::call_site::here()) {
    return register_memory(std::span{static_cast<std::byte*>(bytes.data()), bytes.size()}, where);
  }
  [[nodiscard]] region register_memory(std::span<std::byte> bytes,
                                       memory::call_site where = memory::call_site::here());
  /// The regions that are alive: the oldest `limit` in full, and how many more.
  [[nodiscard]] leak_report leaks(std::size_t limit = SIZE_MAX) const;
};

}  // namespace weft
