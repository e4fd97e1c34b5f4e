#include <weft/memory/spare_memory.hpp>

namespace weft::memory {

void* spare_memory::take(std::size_t bytes, std::size_t alignment) {
  const std::scoped_lock lock{mutex_};
  void* block = pools_.allocate(bytes, alignment);
  taken_bytes_ += bytes;
  return block;
}

void spare_memory::give_back(void* block, std::size_t bytes, std::size_t alignment) noexcept {
  const std::scoped_lock lock{mutex_};
  pools_.deallocate(block, bytes, alignment);
  taken_bytes_ -= bytes;
}

bool spare_memory::scarce() noexcept {
  const std::scoped_lock lock{mutex_};
  return taken_bytes_ > size / 8;
}

}  // namespace weft::memory
