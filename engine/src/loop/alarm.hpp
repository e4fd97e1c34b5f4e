#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <asio/any_io_executor.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/steady_timer.hpp>

#include <weft/transport/timer.hpp>

namespace weft::detail {

/// Wakes a sleeping engine when its descriptor is readable or its deadline has come.
///
/// An engine that only listens must hear of a new peer, yet let `run()` return. So where the
/// executor is an `io_context`'s, the wait on the descriptor is not counted as work.
class alarm {
 public:
  /// `ring` is called on `executor`, for no reason at times, and even after the alarm is gone.
  alarm(const asio::any_io_executor& executor, int descriptor, std::function<void()> ring);
  alarm(const alarm&) = delete;
  alarm& operator=(const alarm&) = delete;
  ~alarm();

  /// Call from inside a handler on the executor. `instant::max()` is no deadline. Throws
  /// `std::bad_alloc`, and may then ring early or not at all.
  void set(transport::instant deadline);
  void clear();

 private:
  struct waits;

  void watch_descriptor();

  std::shared_ptr<waits> waits_;
  asio::any_io_executor executor_;
  std::optional<asio::io_context::executor_type> loop_;
  asio::steady_timer timer_;
  asio::posix::stream_descriptor descriptor_;
};

}  // namespace weft::detail
