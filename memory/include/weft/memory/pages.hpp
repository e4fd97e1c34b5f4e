#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace weft::memory {

/// Owns a memory mapping.
class pages {
 public:
  /// Private and zeroed. From 2 MiB up they ask for huge pages. Throws `std::system_error`.
  [[nodiscard]] static pages allocate(std::size_t bytes);
  /// What `allocate` rounds a size up to. Sizes that are near each other round alike.
  [[nodiscard]] static std::size_t rounded(std::size_t bytes) noexcept;

  /// Gives the system the whole pages within `unused`, which is private memory. They read as zeros.
  static void discard(std::span<std::byte> unused) noexcept;

  pages() noexcept = default;
  /// Takes over the result of `mmap`. Throws `std::system_error` if that failed.
  pages(void* mapped, std::size_t bytes);
  pages(pages&& other) noexcept : bytes_{std::exchange(other.bytes_, {})} {}
  pages& operator=(pages&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~pages();

  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace weft::memory
