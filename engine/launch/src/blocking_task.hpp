#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include <weft/engine.hpp>

namespace weft::detail {

/// A blocking piece of a join, on a thread of its own. A process runs one at a time.
///
/// When the process exits, it asks the task that is running to stop, and then finalises PMIx.
class blocking_task {
 public:
  using sequel = std::function<void()>;

  /// Runs `work`, which must not throw, and then has `engine` run what that returns.
  blocking_task(const engine_ref& engine, std::function<sequel(std::stop_token)> work);
  blocking_task(const blocking_task&) = delete;
  blocking_task& operator=(const blocking_task&) = delete;
  /// Does not wait. From now on the engine is given nothing.
  ~blocking_task();

 private:
  struct way_back;
  std::shared_ptr<way_back> way_back_;
};

}  // namespace weft::detail
