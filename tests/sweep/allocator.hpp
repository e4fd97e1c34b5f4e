// Replaces the allocator, to make it fail and to know which blocks are alive.
#pragma once

#include <cstddef>
#include <span>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define WEFT_SWEEP_SANITIZED
#endif

namespace weft::sweep {

/// A sanitizer owns `malloc`, which leaves `operator new` and `aligned_alloc`.
#ifdef WEFT_SWEEP_SANITIZED
inline constexpr bool replaces_malloc = false;
#else
inline constexpr bool replaces_malloc = true;
#endif

struct live_block {
  const volatile void* address;
  std::size_t size;
  bool from_c;  ///< From `malloc` and its kin, not from `operator new` or `aligned_alloc`.
  /// As `libfabric_caller` was. Known only in a run that fails a `malloc`.
  const void* caller;
};

/// Forgets the blocks so far.
void begin_tracking_blocks() noexcept;
/// Those that an exposed thread has allocated since, and that nobody has freed.
[[nodiscard]] std::span<const live_block> live_blocks() noexcept;

}  // namespace weft::sweep
