#pragma once

#include <sanitizer/asan_interface.h>

#include <array>
#include <bit>
#include <cstddef>
#include <memory_resource>
#include <mutex>
#include <new>
#include <utility>

#include <weft/export.hpp>

namespace weft::memory {

/// Recycles heap blocks by size, so that operations and stored messages cost no allocation in
/// steady state. Sizes round up by less than a quarter, or to a multiple of 16 bytes.
///
/// One thread at a time uses it, except for `give_back_from_any_thread`.
class WEFT_EXPORT block_cache final : public std::pmr::memory_resource {
 public:
  /// At most `limit_bytes` lie idle here, and as much again on the way back from other threads.
  explicit block_cache(std::size_t limit_bytes) noexcept : limit_bytes_{limit_bytes} {}
  block_cache(const block_cache&) = delete;
  block_cache& operator=(const block_cache&) = delete;
  ~block_cache() override { stop_caching(); }

  /// Aligned as by `new`. Throws `std::bad_alloc`.
  [[nodiscard]] void* take(std::size_t bytes) {
    void* block = idle_.pop(class_of(bytes));
    return block != nullptr ? block : take_slowly(bytes);
  }

  /// The same for what piles up unasked. It fails while the heap still has some room for others.
  [[nodiscard]] void* take_leaving_room(std::size_t bytes) {
    void* block = idle_.pop(class_of(bytes));
    return block != nullptr ? block : take_if_heap_has_room(bytes);
  }

  /// `bytes` is what the block was taken with.
  void give_back(void* block, std::size_t bytes) noexcept {
    idle_.keep_or_free(block, class_of(bytes), limit_bytes_);
  }
  void give_back_from_any_thread(void* block, std::size_t bytes) noexcept;

  /// An object in a block of its own, until `destroy`.
  template <class Object, class... Args>
  [[nodiscard]] Object& make(Args&&... args) {
    return *new (take(sizeof(Object))) Object{std::forward<Args>(args)...};
  }
  template <class Object>
  void destroy(Object& made) noexcept {
    made.~Object();
    give_back(&made, sizeof(Object));
  }

  /// Frees the idle blocks, and from now on every block that comes back.
  void stop_caching() noexcept;

  [[nodiscard]] std::size_t idle_bytes() const noexcept { return idle_.bytes; }
  [[nodiscard]] static constexpr std::size_t rounded(std::size_t bytes) noexcept {
    return size_of(class_of(bytes));
  }

 private:
  static constexpr std::size_t classes = 232;
  // Only a library that is built with AddressSanitizer would lift what its user's code had
  // poisoned.
  static const bool poisons;

  // 16, 32, 48, 64, then four classes to each doubling: 80, 96, 112, 128, 160...
  static constexpr std::size_t class_of(std::size_t bytes) noexcept {
    const std::size_t last = bytes == 0 ? 0 : bytes - 1;
    const auto doublings = static_cast<std::size_t>(std::bit_width(last | 64U)) - 7;
    return (4 * doublings) + (last >> (doublings + 4));
  }
  static constexpr std::size_t size_of(std::size_t size_class) noexcept {
    if (size_class < 8) return (size_class + 1) * 16;
    return (size_class % 4 + 5) << (size_class / 4 + 3);
  }

  struct shelves {
    void* pop(std::size_t size_class) noexcept;
    void keep_or_free(void* block, std::size_t size_class, std::size_t limit) noexcept;

    std::array<void*, classes> first{};  // Each idle block starts with a pointer to the next.
    std::size_t bytes = 0;
  };

  void* take_slowly(std::size_t bytes);
  void* take_if_heap_has_room(std::size_t bytes);
  void* take_returned(std::size_t bytes) noexcept;

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override { return take(bytes); }
  void do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) override {
    give_back(block, bytes);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::size_t limit_bytes_;
  std::size_t piled_bytes_ = 0;  // Since the heap was last seen to have room.
  shelves idle_;
  std::mutex returned_mutex_;
  shelves returned_;
};

inline void* block_cache::shelves::pop(std::size_t size_class) noexcept {
  void* block = first[size_class];
  if (block == nullptr) return nullptr;
  ASAN_UNPOISON_MEMORY_REGION(block, size_of(size_class));
  first[size_class] = *static_cast<void**>(block);
  bytes -= size_of(size_class);
  return block;
}

inline void block_cache::shelves::keep_or_free(void* block, std::size_t size_class,
                                               std::size_t limit) noexcept {
  if (bytes + size_of(size_class) > limit) {
    ::operator delete(block);
    return;
  }
  *static_cast<void**>(block) = std::exchange(first[size_class], block);
  bytes += size_of(size_class);
  // The link stays readable, or LeakSanitizer would not follow it.
  ASAN_POISON_MEMORY_REGION(static_cast<std::byte*>(block) + sizeof(void*),
                            poisons ? size_of(size_class) - sizeof(void*) : 0);
}

}  // namespace weft::memory
