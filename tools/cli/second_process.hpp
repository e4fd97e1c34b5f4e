#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "settings.hpp"

namespace weft::tool {

/// Throws `std::system_error` if this process may not run there.
void pin_to_core(unsigned core);

/// A server for one client, on this host alone, that does not outlive this object or this process.
class second_process {
 public:
  /// Must come before this process makes an engine. Throws what the server would have.
  explicit second_process(const settings& chosen);
  second_process(const second_process&) = delete;
  second_process& operator=(const second_process&) = delete;
  ~second_process() { end(); }

  [[nodiscard]] const std::string& address() const noexcept { return address_; }

 private:
  void end() const noexcept;

  pid_t id_ = 0;
  std::string address_;
};

}  // namespace weft::tool
