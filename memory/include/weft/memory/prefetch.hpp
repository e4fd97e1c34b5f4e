#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace weft::memory {

inline constexpr std::size_t line_bytes = 64;

/// From here up, `memcpy` uses the processor's string instruction, which prefetching only hinders.
inline constexpr std::size_t long_copy_bytes = 2304;

/// Starts fetching the cache lines of a short copy that is to come.
template <bool ForWriting>
void prefetch(const std::byte* first, std::size_t bytes) noexcept {
  if (bytes > long_copy_bytes) return;
  for (std::size_t at = 0; at < bytes; at += line_bytes)
    __builtin_prefetch(first + at, ForWriting ? 1 : 0);
}

/// Keeps the cache ahead of short copies, of about `bytes` each, that work through `rest`.
template <bool ForWriting>
void prefetch_ahead(std::span<const std::byte> rest, std::size_t bytes) noexcept {
  constexpr std::size_t ahead = 1024;
  if (ahead + bytes <= rest.size()) prefetch<ForWriting>(rest.data() + ahead, bytes);
}

/// The same for a run of copies, with each line asked for once.
template <bool ForWriting>
class prefetcher {
 public:
  explicit prefetcher(std::span<const std::byte> all) noexcept
      : next_{all.data()}, end_{all.data() + all.size()} {}

  /// Follows a copy of `bytes`, which ended `at`.
  void advance(const std::byte* at, std::size_t bytes) noexcept {
    const std::ptrdiff_t wanted = ahead + static_cast<std::ptrdiff_t>(bytes);
    if (next_ - at >= wanted) return;
    if (bytes > long_copy_bytes) next_ = at;
    const std::byte* const to =
        bytes > long_copy_bytes ? at : at + std::min(end_ - at, wanted + (4 * step));
    for (; next_ < to; next_ += std::min(step, end_ - next_))
      __builtin_prefetch(next_, ForWriting ? 1 : 0);
  }

 private:
  static constexpr std::ptrdiff_t ahead = 1024;
  static constexpr std::ptrdiff_t step = line_bytes;

  const std::byte* next_;
  const std::byte* end_;
};

}  // namespace weft::memory
