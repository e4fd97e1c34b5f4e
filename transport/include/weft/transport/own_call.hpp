#pragma once

#include <utility>

namespace weft::transport {

/// While one exists, the sockets that libfabric opens on this thread are weft's, and not those of
/// its other users in the process.
class own_call {
 public:
  own_call() noexcept = default;
  own_call(const own_call&) = delete;
  own_call& operator=(const own_call&) = delete;
  ~own_call() { inside = outer_; }

  [[nodiscard]] static bool under_way() noexcept { return inside; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local bool inside = false;

  bool outer_ = std::exchange(inside, true);
};

}  // namespace weft::transport
