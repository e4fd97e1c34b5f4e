#pragma once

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

}  // namespace weft::memory
