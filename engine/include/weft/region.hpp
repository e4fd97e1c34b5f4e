#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <weft/detail/accessing.hpp>
#include <weft/export.hpp>
#include <weft/peer.hpp>
#include <weft/remote_handle.hpp>

namespace weft {

/// Parts of a region, lent to one peer. The lending application takes no part in an access; its
/// engine checks each against the grant.
///
/// Use and destroy it on the engine's executor. Destroying it revokes it without waiting: no access
/// starts after that, a read under way fails, and a write under way runs to its end, for which the
/// region stays.
class WEFT_EXPORT grant {
 public:
  grant() noexcept = default;
  grant(detail::handle engine, const remote_handle& made) noexcept
      : engine_{std::move(engine)}, handle_{made} {}
  grant(grant&& other) noexcept
      : engine_{std::move(other.engine_)}, handle_{std::exchange(other.handle_, {})} {}
  grant& operator=(grant&& other) noexcept;
  ~grant();

  /// What the peer needs in order to read or write.
  [[nodiscard]] const remote_handle& handle() const noexcept { return handle_; }

  /// Completes with `(error_code)` once no access is under way or can start. Those under way run to
  /// their end, or to `peer_lost`. Cancelling ends only the wait, and the grant stays revoked. So
  /// `total` cancellation has no effect.
  template <class Token>
  auto async_revoke(Token&& token) const {
    return detail::initiate<detail::revoke_operation>(std::forward<Token>(token), engine_.checked(),
                                                      handle_.grant_id());
  }

 private:
  detail::handle engine_;
  remote_handle handle_;
};

/// Memory that is registered once, so that any part of it moves with no new registration, and that
/// can be lent to peers.
///
/// Use and destroy it on the engine's executor. Destroying it drops its grants. Memory that the
/// engine allocated stays until the operations and accesses that use it have ended. The
/// application's own memory cannot stay, so a peer that is still accessing it is disconnected;
/// `async_release` waits instead.
class WEFT_EXPORT region {
 public:
  region() noexcept = default;
  explicit region(detail::region_owner owned) noexcept : owned_{std::move(owned)} {}

  [[nodiscard]] std::span<std::byte> bytes() const noexcept;
  [[nodiscard]] std::byte* data() const noexcept { return bytes().data(); }
  [[nodiscard]] std::size_t size() const noexcept { return bytes().size(); }
  [[nodiscard]] asio::mutable_buffer buffer() const noexcept { return {data(), size()}; }

  /// Lends `parts`, whose offsets are into this region, to `borrower`. Throws `std::out_of_range`
  /// if one reaches outside it, and `std::invalid_argument` if the peer is another engine's.
  [[nodiscard]] weft::grant grant(const peer& borrower, access rights, const extents& parts) const;
  [[nodiscard]] weft::grant grant(const peer& borrower, access rights) const {
    return grant(borrower, rights, extent{0, size()});
  }

  /// Registers with each transport in use now, rather than on first need. Throws
  /// `std::system_error`, such as for `errc::locked_memory_limit`.
  void register_now() const;

  /// Empties this object, revokes its grants, and completes with `(error_code)` once nothing uses
  /// the memory. Cancelling does what destroying the region would have, so only `terminal`
  /// cancellation has an effect.
  template <class Token>
  auto async_release(Token&& token) {
    detail::handle engine = owned_.engine.checked();
    return detail::initiate<detail::release_operation>(std::forward<Token>(token),
                                                       std::move(engine), std::move(owned_));
  }

 private:
  detail::region_owner owned_;
};

/// The regions that are still alive, oldest first.
struct WEFT_EXPORT leak_report {
  struct entry {
    const void* address = nullptr;
    std::size_t size = 0;
    const char* file = "";  ///< Where it was made.
    unsigned line = 0;
  };

  /// A line for each, and one for the rest. Empty if there are none.
  [[nodiscard]] std::string text() const;

  std::vector<entry> listed;
  std::size_t unlisted = 0;
};

}  // namespace weft
