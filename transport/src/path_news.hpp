#pragma once

#include <system_error>
#include <utility>
#include <vector>

#include "link.hpp"

namespace weft::transport {

/// What a link with no connections has to tell of its paths at the next poll.
class path_news {
 public:
  void connected(path_token token) { waiting_.emplace_back(token, std::error_code{}); }
  void broken(path_token token, std::error_code why) { waiting_.emplace_back(token, why); }

  [[nodiscard]] bool empty() const noexcept { return waiting_.empty(); }

  /// False if there was none.
  bool tell(link_events& listener) {
    if (empty()) return false;
    for (const auto& [token, error] : std::exchange(waiting_, {})) {
      error ? listener.on_broken(token, error) : listener.on_connected(token);
    }
    return true;
  }

 private:
  std::vector<std::pair<path_token, std::error_code>> waiting_;
};

}  // namespace weft::transport
