// A link moves packets and states what it guarantees. It knows nothing of what is in them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <system_error>

#include <weft/memory/fragment_pool.hpp>
#include <weft/transport/address.hpp>
#include <weft/transport/direct_way.hpp>

namespace weft::transport {

/// Names a path. The side that dials draws it at random, and the two ends differ in the low bit,
/// so that an engine can dial itself.
enum class path_token : std::uint64_t {};

[[nodiscard]] constexpr path_token other_end(path_token end) noexcept {
  return path_token{static_cast<std::uint64_t>(end) ^ 1U};
}

using body_mark = decltype(memory::fragment::end_mark);

/// Where to answer a hello, on a link that cannot tell where a packet came from.
using return_address = std::array<std::byte, 56>;

struct link_traits {
  std::size_t packet_bytes = 0;
  /// Until a path breaks, its packets all arrive, once and in order. After a send that failed,
  /// later ones may arrive before the break does.
  bool lossless = false;
  bool intact = false;  ///< No packet arrives damaged, but by such a send.
  direct_way direct = direct_way::none;
  std::size_t burst_packets = 16;      ///< As many as it sends in a part of one turn of the loop.
  std::size_t least_direct_bytes = 0;  ///< Shorter stretches are cheaper to copy through packets.
};

/// The way to one peer. Once it is destroyed, the link touches no fragment that was sent on it,
/// and nothing that the peer sent on it lands in memory.
class path {
 public:
  virtual ~path() = default;

  /// Starts sending a packet, or the bytes of a user fragment. While the link needs the fragment
  /// it sets `posted`; on clearing that it tells the fragment's peer. False if there is no room,
  /// or the path is about to be reported broken.
  [[nodiscard]] virtual bool send(memory::fragment& outgoing) noexcept = 0;

  /// Until this, the link may hold back what `send` has taken, to send more of it at once.
  virtual void flush() noexcept {}

  /// Sends a copy of a packet, if there is room.
  virtual void inject(std::span<const std::byte> packet) noexcept = 0;

  /// While a path is held, its link may leave what comes next with the sender or the kernel. One
  /// that takes bodies does, from the very packet that is being reported.
  virtual void hold(bool /*held*/) noexcept {}
  /// Takes what comes next on a held path into `space`. It is reported by `on_body` if it fills
  /// that exactly and ends in `mark`, and otherwise breaks the path.
  virtual void receive_body(std::span<std::byte> /*space*/, const body_mark& /*mark*/) noexcept {}

  /// Breaks the connection, if there is one, as the network might.
  virtual void sever() noexcept {}

  /// The largest packet that the route is known to take, if that is less than the link's.
  [[nodiscard]] virtual std::size_t packet_limit() const noexcept { return SIZE_MAX; }
  [[nodiscard]] virtual return_address local_name() const { return {}; }
};

/// A bound address.
class port : public std::enable_shared_from_this<port> {
 public:
  virtual ~port() = default;
  [[nodiscard]] virtual address bound() const = 0;

  /// On a link with no connections, a path from here to an untrusted name. Null if there is none.
  /// May throw what `dial` does.
  [[nodiscard]] virtual std::unique_ptr<path> path_to(const return_address& /*name*/) {
    return nullptr;
  }

  std::string secret;  ///< Of the address that it was opened for. The link does not use it.
};

/// What a link reports, always from inside `poll`. A token may name a path that is gone.
class link_events {
 public:
  /// Whether to take a path that was dialled. If so, `on_accepted` may follow at once.
  [[nodiscard]] virtual bool wants_path(path_token token) noexcept = 0;
  virtual void on_accepted(port& at, path_token token, std::unique_ptr<path> accepted) noexcept = 0;
  /// A dialled path can carry packets.
  virtual void on_connected(path_token token) noexcept = 0;
  /// Follows every packet that arrived on the path.
  virtual void on_broken(path_token token, std::error_code why) noexcept = 0;
  /// The receiver releases the fragment when it has done with it. A link with no connections
  /// tells where it arrived.
  virtual void on_packet(memory::fragment& arrived, port* at) noexcept = 0;
  virtual void on_body(path_token token) noexcept = 0;

 protected:
  ~link_events() = default;
};

class link : public memory::registrar {
 public:
  virtual ~link() = default;

  [[nodiscard]] virtual const link_traits& traits() const noexcept = 0;
  [[nodiscard]] virtual memory::fragment_pools& pools() noexcept = 0;

  /// Both throw `std::system_error` or `std::bad_alloc`. The link must outlive what they return.
  [[nodiscard]] virtual std::shared_ptr<port> listen(const address& local) = 0;
  [[nodiscard]] virtual std::unique_ptr<path> dial(const address& remote, path_token token) = 0;

  /// As in `network`.
  virtual bool poll(link_events& events) noexcept = 0;
  [[nodiscard]] virtual bool prepare_to_sleep() = 0;
};

}  // namespace weft::transport
