#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace weft::detail {

/// Holds the completion handler of a coroutine, whose type only its initiation is told. It takes no
/// memory, since an initiation must not throw.
class parked_handler {
 public:
  parked_handler() noexcept = default;
  parked_handler(const parked_handler&) = delete;
  parked_handler& operator=(const parked_handler&) = delete;
  ~parked_handler() { drop(); }

  template <class Handler>
  void park(Handler handler) noexcept {
    static_assert(sizeof(Handler) <= sizeof storage_ && alignof(Handler) <= alignof(void*));
    new (storage_.data()) Handler{std::move(handler)};
    take_ = [](std::byte* place, bool run) {
      auto* parked = std::launder(reinterpret_cast<Handler*>(place));
      Handler taken = std::move(*parked);
      parked->~Handler();
      if (run) std::move(taken)();
    };
  }

  /// Both leave this empty first, and so may destroy it.
  void resume() { std::exchange(take_, nullptr)(storage_.data(), true); }
  void drop() noexcept {
    if (take_ != nullptr) std::exchange(take_, nullptr)(storage_.data(), false);
  }

 private:
  alignas(void*) std::array<std::byte, 128> storage_{};
  void (*take_)(std::byte* place, bool run) = nullptr;
};

}  // namespace weft::detail
