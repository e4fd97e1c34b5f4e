#include <new>

#include <weft/memory/block_cache.hpp>

namespace weft::memory {

const bool block_cache::poisons = __has_feature(address_sanitizer);

void* block_cache::take_returned(std::size_t bytes) noexcept {
  const std::scoped_lock lock{returned_mutex_};
  return returned_.pop(class_of(bytes));
}

void* block_cache::take_slowly(std::size_t bytes) {
  void* block = take_returned(bytes);
  return block != nullptr ? block : ::operator new(rounded(bytes));
}

void* block_cache::take_if_heap_has_room(std::size_t bytes) {
  constexpr std::size_t room_bytes = 1 << 20;
  if (void* block = take_returned(bytes)) return block;
  if (piled_bytes_ + bytes > room_bytes / 4) {
    void* volatile trial = ::operator new(room_bytes + bytes);  // Or it would be optimised away.
    ::operator delete(trial);
    piled_bytes_ = 0;
  }
  piled_bytes_ += rounded(bytes);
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
