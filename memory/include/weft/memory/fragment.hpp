#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/memory/intrusive_list.hpp>
#include <weft/memory/registration.hpp>

namespace weft::memory {

class fragment_pool;

enum class fragment_class : std::uint8_t {
  eager,    ///< A small packet.
  max,      ///< A whole packet.
  user,     ///< A descriptor over the caller's memory, with no storage of its own.
  receive,  ///< Posted to the provider for any peer's next packet.
  reserve,  ///< A small packet for control frames, when the others have run out.
};

/// The peer that a fragment is on its way to.
class fragment_owner {
 public:
  /// The link no longer touches the fragment's bytes.
  virtual void on_sent(struct fragment& sent) = 0;

 protected:
  ~fragment_owner() = default;
};

/// One unit of transmission. It holds all that is needed to send it again.
struct fragment : list_hook<> {
  /// The part of the storage in use. A packet's starts with its header.
  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return storage.first(size); }
  [[nodiscard]] std::size_t capacity() const noexcept { return storage.size(); }

  /// Returns the fragment to the pool of its own class.
  void release() noexcept;

  fragment_class kind = fragment_class::eager;
  fragment_pool* pool = nullptr;
  std::span<std::byte> storage;
  std::size_t size = 0;
  bool resident = false;       ///< Packets have reached more than its first page.
  void* descriptor = nullptr;  ///< Of the registration that covers `storage`.

  fragment_owner* peer = nullptr;
  std::size_t charge = 0;  ///< What it counts for in its peer's window.
  std::uint64_t sequence = 0;
  bool posted = false;  ///< A link holds it.
  bool acknowledged = false;
  bool urgent = false;     ///< The peer is to acknowledge it without delay.
  bool announces = false;  ///< It is a packet, and a user fragment follows as its body.
  std::uint32_t transmissions = 0;
  std::uint64_t transmission_index = 0;  ///< Orders the peer's transmissions, repeats included.
  std::uint64_t first_transmission_index = 0;
  std::chrono::steady_clock::time_point time;  ///< Of its last transmission, or of its arrival.

  registration user_registration;       ///< Of a user fragment's bytes, for this one transfer.
  remote_address target;                ///< Where a user fragment's bytes go.
  std::array<std::byte, 8> end_mark{};  ///< Follows them, if they go as a body.
};

}  // namespace weft::memory
