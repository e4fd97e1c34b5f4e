#pragma once

#include <functional>
#include <string>

namespace weft::test {

struct child_result {
  bool aborted = false;
  bool succeeded = false;
  std::string complaints;  ///< Its standard error.
};

/// Runs `act` in a forked process, in which the strict provider demands `modes`. The provider reads
/// them once, so this process must not have used it.
[[nodiscard]] child_result run_demanding(const std::string& modes,
                                         const std::function<void()>& act);

}  // namespace weft::test
