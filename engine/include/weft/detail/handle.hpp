// Who keeps what alive:
//
//   peer, receipt, message,                          the io_context's service
//   arrival, operation                                          |
//          |                                                    v
//          +--> lease --------------> core <------------- asio_driver
//                 :                    |                (all that needs Asio)
//                 : counted by         v
//                 +. . . . . . . > connection
//
// Solid arrows own. A lease may end on any thread; the core hears of it through its inbox.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <system_error>
#include <utility>

#include <asio/any_io_executor.hpp>

#include <weft/detail/asio_settings.hpp>
#include <weft/export.hpp>
#include <weft/memory/block_cache.hpp>
#include <weft/memory/intrusive_list.hpp>
#include <weft/memory/spare_memory.hpp>

namespace weft::detail {

class connection;
struct lease;

/// The part of an engine that the templates in the public headers use.
struct WEFT_EXPORT context {
  static constexpr std::size_t cached_bytes = 64 << 20;

  /// The engine whose turn this thread is in.
  [[gnu::tls_model("initial-exec")]] static constinit thread_local const context* taking_turn;

  asio::any_io_executor executor;  ///< Empty once its execution context has shut down.
  const std::error_code success;   ///< Copying it spares the call that making one costs.
  memory::block_cache blocks{cached_bytes};
  memory::spare_memory spare;  ///< For operations.
  std::size_t unpacked_limit_bytes = 0;
  lease* counted_in_turn = nullptr;  ///< The first of a list.
};

/// A request to an engine, from any thread. It is part of what it is about, so it needs no memory.
struct mail : memory::list_hook<mail> {
  enum class kind : std::uint8_t { start, start_cancelled, cancel, end_lease, put_back, discard };

  kind asks{};
};

/// Keeps a connection open, or with none, stands for the whole engine. It is part of that, and may
/// be taken up again while the news that its last holder has let go is still on its way.
struct lease : mail {
  lease(context& within, connection* of) noexcept : engine{within}, leased{of} {}

  context& engine;
  connection* const leased;

  // Every message takes and drops a holder, and an atomic instruction would wait for the stores to
  // the ring. So during the engine's turn its thread counts apart, and adds that when the turn
  // ends.
  bool in_turn = false;
  std::size_t holders_in_turn = 0;
  lease* next_in_turn = nullptr;

  std::atomic<std::size_t> holders = 0;
  std::atomic<std::size_t> terms = 0;  ///< Times that it was taken up, whose end is not yet known.
  std::shared_ptr<context> keeps_engine;  ///< While there are `terms`.
  std::size_t posted_ends = 0;            ///< Guarded by the inbox.
};

/// Shares a lease.
class lease_ptr {
 public:
  lease_ptr() noexcept = default;
  /// Only the engine itself may take up one that has no holder.
  explicit lease_ptr(lease& wanted) noexcept : held_{&wanted} { add(1); }
  lease_ptr(const lease_ptr& other) noexcept : held_{other.held_} {
    if (held_ != nullptr) add(1);
  }
  lease_ptr(lease_ptr&& other) noexcept : held_{std::exchange(other.held_, nullptr)} {}
  lease_ptr& operator=(lease_ptr other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  [[gnu::always_inline]] ~lease_ptr() {
    if (held_ != nullptr) add(SIZE_MAX);
  }

  [[nodiscard]] lease* get() const noexcept { return held_; }
  lease* operator->() const noexcept { return held_; }
  explicit operator bool() const noexcept { return held_ != nullptr; }
  friend bool operator==(const lease_ptr&, const lease_ptr&) = default;

 private:
  [[gnu::always_inline]] void add(std::size_t change) const noexcept {
    if (context::taking_turn == &held_->engine && held_->in_turn) [[likely]] {
      held_->holders_in_turn += change;
    } else {
      add_slowly(*held_, change);
    }
  }
  WEFT_EXPORT static void add_slowly(lease& counted, std::size_t change) noexcept;

  lease* held_ = nullptr;
};

[[noreturn]] WEFT_EXPORT void throw_empty_handle();

/// One channel of a peer, or of all an engine's peers.
struct handle {
  handle() noexcept = default;
  // NOLINTNEXTLINE(*-explicit-*): written in braces wherever one is made
  handle(lease_ptr subject, std::uint16_t number = 0) noexcept
      : held{std::move(subject)}, channel{number} {}
  handle(const handle&) noexcept = default;
  handle(handle&&) noexcept = default;
  handle& operator=(const handle&) noexcept = default;
  handle& operator=(handle&&) noexcept = default;
  /// Most have been moved from, and then this is nothing.
  [[gnu::always_inline]] ~handle() = default;

  [[nodiscard]] context& engine() const noexcept { return held->engine; }

  /// Throws `std::logic_error` if the handle is empty.
  [[nodiscard]] const handle& checked() const {
    if (!held) throw_empty_handle();
    return *this;
  }

  lease_ptr held;
  std::uint16_t channel = 0;
};

}  // namespace weft::detail
