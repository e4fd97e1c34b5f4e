#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include <asio/any_io_executor.hpp>

namespace weft::detail {

/// A blocking piece of a join, on a thread of its own. A process runs one at a time.
///
/// When the process exits, it asks the errand that is running to stop, and then finalises PMIx.
class errand {
 public:
  using sequel = std::function<void()>;

  /// Runs `work`, which must not throw, and posts what that returns to `executor`.
  errand(const asio::any_io_executor& executor, std::function<sequel(std::stop_token)> work);
  errand(const errand&) = delete;
  errand& operator=(const errand&) = delete;
  /// Does not wait. From now on nothing is posted.
  ~errand();

 private:
  struct way_back;
  std::shared_ptr<way_back> way_back_;
};

}  // namespace weft::detail
