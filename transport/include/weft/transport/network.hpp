#pragma once

#include <memory>
#include <system_error>

#include <weft/transport/address.hpp>
#include <weft/transport/session.hpp>

namespace weft::transport {

/// Receives the sessions that other engines dial.
class session_acceptor {
 public:
  /// Whether there is room for another peer. If so, `accept` follows at once.
  [[nodiscard]] virtual bool has_room() = 0;
  /// The session is open, or opens before the next poll. Throws `std::bad_alloc`.
  virtual void accept(std::unique_ptr<session> dialled) = 0;

 protected:
  ~session_acceptor() = default;
};

/// An address that takes new sessions for as long as this lives.
class listening {
 public:
  virtual ~listening() = default;
  [[nodiscard]] virtual address bound() const = 0;
};

/// The address that a network is opened for. A provider picks its device by it.
struct first_use {
  const address& where;
  bool listens;
};

struct pool_usage {
  std::size_t fragments_in_use = 0;
  std::size_t allocated_bytes = 0;
};

/// Everything behind one scheme of address. It must outlive its sessions and listenings.
class network {
 public:
  virtual ~network() = default;

  /// Hosts are numeric. Both throw `std::system_error` or `std::bad_alloc`.
  [[nodiscard]] virtual std::unique_ptr<listening> listen(const address& local,
                                                          session_acceptor& acceptor) = 0;
  [[nodiscard]] virtual std::unique_ptr<session> dial(const address& remote) = 0;

  /// Takes in what has happened, without blocking or throwing. True if anything had.
  virtual bool poll() = 0;
  [[nodiscard]] virtual bool polls_by_system_call() const noexcept { return true; }
  /// If true, whatever happens next makes one of the network's descriptors readable.
  [[nodiscard]] virtual bool prepare_to_sleep() = 0;
  /// Whether a handshake with a dialling engine is under way.
  [[nodiscard]] virtual bool greeting() const noexcept = 0;
  [[nodiscard]] virtual pool_usage pools() const noexcept = 0;
};

}  // namespace weft::transport
