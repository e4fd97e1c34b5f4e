#include <pthread.h>

#include <new>
#include <optional>
#include <utility>
#include <vector>

#include <weft/packed.hpp>
#include <weft/transport/stay_loaded.hpp>

namespace weft {
namespace {

class pack_pool;

// This model spares the shared library a call to the dynamic linker for each value.
[[gnu::tls_model("initial-exec")]] thread_local pack_pool* living_pack_pool = nullptr;

/// One thread's idle pack buffers. It goes with a key's destructor, because glibc aborts if it has
/// no memory to note that of a `thread_local`.
class pack_pool {
 public:
  /// Null if there is no memory for one.
  [[nodiscard]] static pack_pool* of_this_thread() noexcept {
    return living_pack_pool != nullptr ? living_pack_pool : make();
  }

  /// Null if there is none.
  [[nodiscard]] std::unique_ptr<pack_buffer> take() noexcept {
    if (idle_.empty()) return nullptr;
    std::unique_ptr<pack_buffer> last = std::move(idle_.back());
    idle_.pop_back();
    idle_bytes_ -= footprint(*last);
    return last;
  }

  void keep_or_free(std::unique_ptr<pack_buffer> used) noexcept try {
    const std::size_t bytes = footprint(*used);
    if (idle_bytes_ + bytes > limit_bytes) return;
    idle_.push_back(std::move(used));
    idle_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    return;  // It has been freed instead.
  }

 private:
  static constexpr std::size_t limit_bytes = 32 << 20;

  [[gnu::noinline]] static pack_pool* make() noexcept {
    static const std::optional<pthread_key_t> key = []() -> std::optional<pthread_key_t> {
      pthread_key_t made{};
      const auto destroy = [](void* /*pool*/) { delete std::exchange(living_pack_pool, nullptr); };
      return pthread_key_create(&made, destroy) == 0 ? std::optional{made} : std::nullopt;
    }();
    std::unique_ptr<pack_pool> pool{key ? new (std::nothrow) pack_pool : nullptr};
    if (!key || !pool || pthread_setspecific(*key, pool.get()) != 0) return nullptr;
    transport::stay_loaded();
    return living_pack_pool = pool.release();
  }

  static std::size_t footprint(const pack_buffer& idle) noexcept {
    return sizeof idle + idle.bytes_allocated();
  }

  std::vector<std::unique_ptr<pack_buffer>> idle_;
  std::size_t idle_bytes_ = 0;
};

}  // namespace

std::error_code detail::packing_failure() noexcept {
  try {
    throw;
  } catch (const std::system_error& thrown) {
    if (thrown.code().category() == pack_category()) return thrown.code();
  } catch (const std::bad_alloc&) {
    return std::make_error_code(std::errc::not_enough_memory);
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is a conversion's, as below
  }
  return make_error_code(pack_errc::invalid_value);
}

packed::packed(const packed& other) : error_{other.error_} {
  if (other.buffer_) borrow(other.buffer_->mode()) = *other.buffer_;
}

pack_buffer& packed::borrow(pack_mode mode) {
  if (pack_pool* pool = pack_pool::of_this_thread()) buffer_.reset(pool->take().release());
  if (!buffer_) buffer_.reset(new pack_buffer);
  buffer_->clear(mode);
  return *buffer_;
}

void packed::give_back::operator()(pack_buffer* used) const noexcept {
  std::unique_ptr<pack_buffer> owned{used};
  if (pack_pool* pool = pack_pool::of_this_thread()) pool->keep_or_free(std::move(owned));
}

}  // namespace weft
