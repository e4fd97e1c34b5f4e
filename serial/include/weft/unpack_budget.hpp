#pragma once

#include <cstddef>
#include <cstdint>

namespace weft {

/// The most heap memory that one unpack may make. Packed bytes can stand for far more memory than
/// they take, so give one whenever they come from outside. An unpack that would pass it fails with
/// `pack_errc::over_budget`, before the allocation that would.
///
/// The charge is what the items would take as new objects, whatever memory the targets can reuse.
class unpack_budget {
 public:
  /// No limit.
  constexpr unpack_budget() noexcept = default;
  explicit constexpr unpack_budget(std::size_t bytes) noexcept : bytes_{bytes} {}

  [[nodiscard]] constexpr std::size_t bytes() const noexcept { return bytes_; }

 private:
  std::size_t bytes_ = SIZE_MAX;
};

}  // namespace weft
