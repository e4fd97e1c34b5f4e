#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <weft/arrival.hpp>
#include <weft/counters.hpp>
#include <weft/export.hpp>
#include <weft/listener.hpp>
#include <weft/memory/call_site.hpp>
#include <weft/options.hpp>
#include <weft/region.hpp>

namespace weft {
namespace detail {
class join_operation;
}  // namespace detail

/// Moves messages from a coroutine on the application's executor, which must run one handler at a
/// time: an `io_context` with one thread, or a strand. It starts no thread.
///
/// As a `receiver`, it takes messages from any of its peers.
class WEFT_EXPORT engine : public receiver {
 public:
  explicit engine(const executor_type& executor);
  engine(const executor_type& executor, const options& chosen);
  engine(engine&&) noexcept = default;
  engine& operator=(engine&& other) noexcept;

  /// Cancels every pending operation and closes every peer gracefully, so sends that have completed
  /// go on draining for as long as the executor runs.
  ~engine();

  /// Binds `address`, such as `tcp://127.0.0.1:0`. Throws `std::system_error`. A host name is
  /// looked up before this returns.
  [[nodiscard]] listener listen(std::string_view address);

  /// Completes with `(error_code, peer)`, within the peer timeout for each address of the host.
  /// Cancelling aborts it at once.
  template <class Token>
  auto async_connect(std::string_view address, Token&& token) const {
    return detail::initiate<detail::connect_operation>(std::forward<Token>(token),
                                                       handle().checked(), std::string{address});
  }

  /// The receives from any peer on channel `number`.
  [[nodiscard]] receiver channel(std::size_t number) const {
    return receiver{handle_of_channel(number)};
  }

  /// Page-aligned memory, which holds anything at first. Throws `std::system_error`.
  [[nodiscard]] region allocate(std::size_t size,
                                memory::call_site where = memory::call_site::here());
  /// A region over the application's memory, which must stay mapped until it has been released.
  [[nodiscard]] region register_memory(asio::mutable_buffer bytes,
                                       memory::call_site where = memory::call_site::here());
  [[nodiscard]] region register_memory(std::span<std::byte> bytes,
                                       memory::call_site where = memory::call_site::here()) {
    return register_memory(asio::mutable_buffer{bytes.data(), bytes.size()}, where);
  }
  /// The regions that are alive: the oldest `limit` in full, and how many more.
  [[nodiscard]] leak_report leaks(std::size_t limit = SIZE_MAX) const;

  [[nodiscard]] engine_counters counters() const;

 private:
  friend class detail::join_operation;
};

}  // namespace weft
