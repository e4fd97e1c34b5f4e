#pragma once

#include <string>

#include "common/child_process.hpp"
#include "settings.hpp"

namespace weft::tool {

/// A server for one client, on this host alone, that does not outlive this object or this process.
class second_process {
 public:
  /// Must come before this process makes an engine. Throws what the server would have.
  explicit second_process(const settings& chosen);

  [[nodiscard]] const std::string& address() const noexcept { return address_; }

 private:
  child_process server_;
  std::string address_;
};

}  // namespace weft::tool
