#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <weft/transport/timer.hpp>

#include "path_news.hpp"
#include "route_probe.hpp"

namespace weft::transport {

/// Watches for a while whether a dialled host says that no socket takes its datagrams, or a
/// router that they are too large. Until then, the path counts as connected.
class refusal_watch {
 public:
  refusal_watch(route_probe route, path_token token, path_news& news, timer_queue& timers);

  [[nodiscard]] std::size_t datagram_limit() const noexcept {
    return route_ ? route_->datagram_limit() : last_limit_;
  }

 private:
  void look();

  std::optional<route_probe> route_;
  path_news::item news_;
  timer_queue& timers_;
  unsigned looks_ = 0;
  std::size_t last_limit_ = SIZE_MAX;
  timer next_look_ = timer::calling<&refusal_watch::look>(this);
};

}  // namespace weft::transport
