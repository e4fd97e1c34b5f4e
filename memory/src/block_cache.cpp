#include <new>

#include <weft/memory/block_cache.hpp>

namespace weft::memory {

void* block_cache::take_slowly(std::size_t bytes) {
  {
    const std::scoped_lock lock{returned_mutex_};
    if (void* block = returned_.pop(class_of(bytes))) return block;
  }
  return ::operator new(rounded(bytes));
}

void block_cache::give_back_from_any_thread(void* block, std::size_t bytes) noexcept {
  const std::scoped_lock lock{returned_mutex_};
  returned_.keep_or_free(block, class_of(bytes), limit_bytes_);
}

void block_cache::stop_caching() noexcept {
  const std::scoped_lock lock{returned_mutex_};
  limit_bytes_ = 0;
  for (shelves* kept : {&idle_, &returned_}) {
    for (std::size_t size_class = 0; size_class < classes; ++size_class) {
      while (void* block = kept->pop(size_class)) ::operator delete(block);
    }
  }
}

}  // namespace weft::memory
