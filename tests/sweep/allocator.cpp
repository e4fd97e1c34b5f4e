#include "allocator.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <new>

#include "blame.hpp"
#include "injection.hpp"

// The labels give these functions the C library's symbols without redeclaring its names.
// NOLINTBEGIN(misc-use-internal-linkage)
namespace weft::sweep {

#ifdef WEFT_SWEEP_SANITIZED
int install_heap_hooks(
    void (*)(const volatile void*, std::size_t),
    void (*)(const volatile void*)) asm("__sanitizer_install_malloc_and_free_hooks");
#else
void* libc_malloc(std::size_t size) asm("__libc_malloc");
void* libc_calloc(std::size_t count, std::size_t size) asm("__libc_calloc");
void* libc_realloc(void* block, std::size_t size) asm("__libc_realloc");
void* libc_memalign(std::size_t alignment, std::size_t size) asm("__libc_memalign");
void libc_free(void* block) asm("__libc_free");

void* failing_malloc(std::size_t size) asm("malloc");
void* failing_calloc(std::size_t count, std::size_t size) asm("calloc");
void* failing_realloc(void* block, std::size_t size) asm("realloc");
int failing_posix_memalign(void** block, std::size_t alignment,
                           std::size_t size) asm("posix_memalign");
void tracking_free(void* block) asm("free");
#endif
void* failing_aligned_alloc(std::size_t alignment, std::size_t size) asm("aligned_alloc");
// NOLINTEND(misc-use-internal-linkage)

namespace {

// Only one thread runs at a time, so these need no lock.
std::array<live_block, 1 << 16> tracked_blocks;
std::size_t tracked_count = 0;

void* track(void* block, std::size_t size, bool from_c) noexcept {
  if (block == nullptr || !is_exposed()) return block;
  if (tracked_count == tracked_blocks.size()) breach(ending::leak, "too many blocks are alive");
  const fault* planned = current_plan().what;
  const bool blames = from_c && planned != nullptr && planned->kind == fault_kind::c_heap;
  tracked_blocks[tracked_count++] = {block, size, from_c, blames ? libfabric_caller() : nullptr};
  return block;
}

void untrack(const volatile void* block) noexcept {
  if (block == nullptr) return;
  for (std::size_t index = tracked_count; index-- > 0;) {
    if (tracked_blocks[index].address != block) continue;
    tracked_blocks[index] = tracked_blocks[--tracked_count];
    return;
  }
}

void* out_of_memory() noexcept {
  errno = ENOMEM;
  return nullptr;
}

[[maybe_unused]] bool malloc_fails() noexcept {
  if (!allocation_fails("malloc")) return false;
  note_failed_malloc();
  return true;
}

void* allocate_for_cpp(std::size_t size, std::size_t alignment) noexcept {
  if (allocation_fails("new")) return out_of_memory();
  alignment = std::max(alignment, alignof(std::max_align_t));
  size = std::max<std::size_t>(size, 1);
#ifdef WEFT_SWEEP_SANITIZED
  void* block = nullptr;
  if (posix_memalign(&block, alignment, size) != 0) return out_of_memory();
#else
  void* block = libc_memalign(alignment, size);
#endif
  return track(block, size, false);
}

void* allocate_or_throw(std::size_t size, std::size_t alignment) {
  if (void* block = allocate_for_cpp(size, alignment)) return block;
  throw std::bad_alloc{};
}

}  // namespace

void begin_tracking_blocks() noexcept {
#ifdef WEFT_SWEEP_SANITIZED
  [[maybe_unused]] static const int installed =
      install_heap_hooks([](const volatile void*, std::size_t) {}, untrack);
#endif
  tracked_count = 0;
}

std::span<const live_block> live_blocks() noexcept {
  return std::span{tracked_blocks}.first(tracked_count);
}

void* failing_aligned_alloc(std::size_t alignment, std::size_t size) {
  return allocate_for_cpp(size, alignment);
}

#ifndef WEFT_SWEEP_SANITIZED
void* failing_malloc(std::size_t size) {
  return malloc_fails() ? out_of_memory() : track(libc_malloc(size), size, true);
}

void* failing_calloc(std::size_t count, std::size_t size) {
  if (malloc_fails()) return out_of_memory();
  return track(libc_calloc(count, size), count * size, true);
}

void* failing_realloc(void* block, std::size_t size) {
  if (size > 0 && malloc_fails()) return out_of_memory();
  untrack(block);
  return track(libc_realloc(block, size), size, true);
}

int failing_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  void* made = malloc_fails() ? nullptr : libc_memalign(alignment, size);
  if (made == nullptr) return ENOMEM;
  *block = track(made, size, true);
  return 0;
}

void tracking_free(void* block) {
  untrack(block);
  libc_free(block);
}
#endif

}  // namespace weft::sweep

// A sanitizer defines every form for itself, so none can be left to fall back on another.
// NOLINTBEGIN(*-no-malloc,*-macro-parentheses,*-inconsistent-declaration-parameter-name)
#define WEFT_SWEEP_REPLACE(NEW, DELETE)                                                           \
  [[gnu::noinline]] void* operator NEW(std::size_t size) {                                        \
    return weft::sweep::allocate_or_throw(size, 1);                                               \
  }                                                                                               \
  [[gnu::noinline]] void* operator NEW(std::size_t size, std::align_val_t alignment) {            \
    return weft::sweep::allocate_or_throw(size, static_cast<std::size_t>(alignment));             \
  }                                                                                               \
  [[gnu::noinline]] void* operator NEW(std::size_t size, const std::nothrow_t&) noexcept {        \
    return weft::sweep::allocate_for_cpp(size, 1);                                                \
  }                                                                                               \
  [[gnu::noinline]] void* operator NEW(std::size_t size, std::align_val_t alignment,              \
                                       const std::nothrow_t&) noexcept {                          \
    return weft::sweep::allocate_for_cpp(size, static_cast<std::size_t>(alignment));              \
  }                                                                                               \
  [[gnu::noinline]] void operator DELETE(void* block) noexcept { std::free(block); }              \
  [[gnu::noinline]] void operator DELETE(void* block, std::size_t) noexcept { std::free(block); } \
  [[gnu::noinline]] void operator DELETE(void* block, std::align_val_t) noexcept {                \
    std::free(block);                                                                             \
  }                                                                                               \
  [[gnu::noinline]] void operator DELETE(void* block, std::size_t, std::align_val_t) noexcept {   \
    std::free(block);                                                                             \
  }                                                                                               \
  [[gnu::noinline]] void operator DELETE(void* block, const std::nothrow_t&) noexcept {           \
    std::free(block);                                                                             \
  }                                                                                               \
  [[gnu::noinline]] void operator DELETE(void* block, std::align_val_t,                           \
                                         const std::nothrow_t&) noexcept {                        \
    std::free(block);                                                                             \
  }
WEFT_SWEEP_REPLACE(new, delete)
WEFT_SWEEP_REPLACE(new[], delete[])
#undef WEFT_SWEEP_REPLACE
// NOLINTEND(*-no-malloc,*-macro-parentheses,*-inconsistent-declaration-parameter-name)
