#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include <weft/transport/descriptor.hpp>

namespace weft::tool {

/// A fork that outlives neither this object nor this process.
class child_process {
 public:
  /// Passes a short text to the parent.
  using teller = std::function<void(const std::string&)>;

  /// The child runs `work` and exits. It must not touch an engine that the parent has made.
  explicit child_process(const std::function<void(const teller&)>& work);
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process();

  [[nodiscard]] pid_t id() const noexcept { return id_; }
  /// Waits for the child's next text. Empty if it has ended.
  [[nodiscard]] std::string hear() const;

 private:
  pid_t id_;
  transport::descriptor texts_;
};

}  // namespace weft::tool
