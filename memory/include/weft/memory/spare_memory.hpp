#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <mutex>

#include <weft/export.hpp>

namespace weft::memory {

/// A little memory that is set aside, untouched, for when the heap has none. Any thread may use it.
class WEFT_EXPORT spare_memory {
 public:
  spare_memory() = default;

  /// Throws `std::bad_alloc`.
  [[nodiscard]] void* take(std::size_t bytes, std::size_t alignment);
  void give_back(void* block, std::size_t bytes, std::size_t alignment) noexcept;

  /// Whether what is left should go only to those who give it back soon.
  [[nodiscard]] bool scarce() noexcept;

 private:
  static constexpr std::size_t size = 1 << 20;

  std::mutex mutex_;
  std::size_t taken_bytes_ = 0;
  std::unique_ptr<std::byte[]> bytes_ = std::make_unique_for_overwrite<std::byte[]>(size);
  std::pmr::monotonic_buffer_resource arena_{bytes_.get(), size, std::pmr::null_memory_resource()};
  std::pmr::unsynchronized_pool_resource pools_{{16, 16 << 10}, &arena_};
};

}  // namespace weft::memory
