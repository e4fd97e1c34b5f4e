#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::transport {

/// Numbers that a peer cannot predict, with no system call for each: SipHash in counter mode.
class random_source {
 public:
  /// Keyed by the operating system.
  random_source();
  /// Repeats for equal seeds, for simulation.
  explicit random_source(std::uint64_t seed) noexcept;

  [[nodiscard]] std::uint64_t next() noexcept;

  template <std::size_t Size>
  void fill(std::array<std::byte, Size>& bytes) noexcept {
    for (std::byte& each : bytes) each = static_cast<std::byte>(next());
  }

 private:
  std::array<unsigned char, 16> key_{};
  std::uint64_t counter_ = 0;
};

}  // namespace weft::transport
