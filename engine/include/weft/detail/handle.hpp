// Who keeps what alive:
//
//   peer, receipt, message,                          the io_context's service
//   arrival, operation                                          |
//          |                                                    v
//          +--> lease --------------> core <---------------- progress
//                 :                    |                (all that needs Asio)
//                 : counted by         v
//                 +. . . . . . . > connection
//
// Solid arrows own. A lease may end on any thread; the core hears of it through its inbox.
#pragma once

#include <cstdint>
#include <memory>

#include <asio/any_io_executor.hpp>

#include <weft/memory/block_cache.hpp>

namespace weft::detail {

class connection;

/// The part of an engine's core that the templates in the public headers use.
struct context {
  static constexpr std::size_t cached_bytes = 64 << 20;

  asio::any_io_executor executor;  ///< Empty once its execution context has shut down.
  memory::block_cache blocks{cached_bytes};
};

/// Keeps a connection open, or with none, stands for the whole engine.
class lease {
 public:
  lease(std::shared_ptr<context> home, connection* leased) noexcept
      : home_{std::move(home)}, leased_{leased} {}
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease();

  [[nodiscard]] context& home() const noexcept { return *home_; }
  [[nodiscard]] connection* leased() const noexcept { return leased_; }

 private:
  std::shared_ptr<context> home_;
  connection* leased_;
};

[[noreturn]] void throw_empty_handle();

/// One channel of a peer, or of all an engine's peers.
struct handle {
  /// Throws `std::logic_error` if the handle is empty.
  [[nodiscard]] const handle& checked() const {
    if (!held) throw_empty_handle();
    return *this;
  }

  friend bool operator==(const handle&, const handle&) = default;

  std::shared_ptr<lease> held;
  std::uint16_t channel = 0;
};

}  // namespace weft::detail
