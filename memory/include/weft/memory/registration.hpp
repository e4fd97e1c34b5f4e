#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <system_error>

namespace weft::memory {

/// What a peer must present to reach registered memory.
struct remote_address {
  std::uint64_t key = 0;
  std::uint64_t address = 0;
};

/// Memory made known to a device, for as long as this lives.
struct registration {
  std::unique_ptr<void, void (*)(void*)> handle{nullptr, nullptr};
  void* descriptor = nullptr;  ///< Accompanies local operations on the memory.
  remote_address remote;       ///< Of the first byte.
};

enum class access : std::uint8_t { local, remote_write };

/// Whoever can register memory: in practice, a link.
class registrar {
 public:
  [[nodiscard]] virtual bool needs_registration(access /*wanted*/) const noexcept { return true; }

  /// Sets `error` on failure. Remote access includes local.
  virtual registration register_memory(std::span<const std::byte> bytes, access wanted,
                                       std::error_code& error) = 0;

 protected:
  ~registrar() = default;
};

}  // namespace weft::memory
