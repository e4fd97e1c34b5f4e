// Asio allocates for each handler that it queues. An engine that could not queue itself would stop.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <asio/io_context.hpp>
#include <asio/post.hpp>

#include <weft/detail/executor_target.hpp>
#include <weft/memory/attempt.hpp>

namespace weft::detail {

/// Posts one handler at a time, in memory of its own. The handler must keep this alive.
class sure_post {
 public:
  template <class Handler>
  void operator()(const asio::any_io_executor& executor, Handler handler) noexcept {
    if (const auto* plain = executor_target<asio::io_context::executor_type>(executor)) {
      return asio::post(*plain, in_place<Handler>{std::move(handler), this});
    }
    memory::insist(  // Only an `io_context`'s own executor takes an allocator.
        [&] { asio::post(executor, handler); });
  }

 private:
  template <class Object>
  struct allocator {
    using value_type = Object;

    explicit allocator(sure_post* of) noexcept : poster{of} {}
    template <class Other>  // NOLINTNEXTLINE(*-explicit-*): as allocators must be
    allocator(const allocator<Other>& other) noexcept : poster{other.poster} {}

    [[nodiscard]] Object* allocate(std::size_t /*one*/) const noexcept {
      static_assert(sizeof(Object) <= sizeof(storage));
      return reinterpret_cast<Object*>(poster->storage_.data());
    }
    void deallocate(Object* /*used*/, std::size_t /*one*/) const noexcept {}
    friend bool operator==(const allocator&, const allocator&) = default;

    sure_post* poster;
  };

  template <class Handler>
  struct in_place : Handler {
    using allocator_type = allocator<void>;
    [[nodiscard]] allocator_type get_allocator() const noexcept { return allocator_type{poster}; }

    sure_post* poster;
  };

  using storage = std::array<std::byte, 128>;
  alignas(std::max_align_t) storage storage_{};
};

}  // namespace weft::detail
