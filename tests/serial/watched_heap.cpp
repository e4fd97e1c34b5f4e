#include "watched_heap.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

// NOLINTBEGIN(*-no-malloc)
[[gnu::noinline]] void* operator new(std::size_t size) {
  auto& heap = weft::sample::watched_heap;
  const bool granted = heap.allowed > 0 && heap.live_bytes + size <= heap.limit_bytes;
  void* block = granted ? std::malloc(std::max<std::size_t>(size, 1)) : nullptr;
  if (block == nullptr) {
    heap.refused = true;
    throw std::bad_alloc{};
  }
  --heap.allowed;
  heap.live_bytes += malloc_usable_size(block);
  heap.peak_bytes = std::max(heap.peak_bytes, heap.live_bytes);
  return block;
}
[[gnu::noinline]] void operator delete(void* block) noexcept {
  weft::sample::watched_heap.live_bytes -= malloc_usable_size(block);
  std::free(block);
}
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept {
  operator delete(block);
}
// NOLINTEND(*-no-malloc)
