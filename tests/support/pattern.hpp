// Bytes that depend on their position and on a seed, so that any misplaced byte shows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace weft::test {

using bytes = std::vector<std::byte>;

inline constexpr std::size_t kib = 1 << 10;
inline constexpr std::size_t mib = 1 << 20;

void fill(std::span<std::byte> space, std::uint64_t seed) noexcept;
[[nodiscard]] bool holds(std::span<const std::byte> data, std::uint64_t seed) noexcept;
[[nodiscard]] bytes pattern(std::size_t size, std::uint64_t seed);

/// Memory of its own mapping, so that touching it after `unmap` is a crash.
class mapping {
 public:
  /// At `address`, if given.
  explicit mapping(std::size_t size, void* address = nullptr);
  mapping(const mapping&) = delete;
  mapping& operator=(const mapping&) = delete;
  ~mapping() { unmap(); }

  [[nodiscard]] std::span<std::byte> span() const noexcept { return bytes_; }
  void unmap() noexcept;

 private:
  std::span<std::byte> bytes_;
};

}  // namespace weft::test
