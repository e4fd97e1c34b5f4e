#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <weft/transport/timer.hpp>

#include "path_news.hpp"
#include "posix/route_probe.hpp"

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

/// A path whose packets are limited by its route, and if it was dialled, by what comes back.
class datagram_path : public path {
 public:
  explicit datagram_path(std::size_t route_limit) noexcept : route_limit_{route_limit} {}

  [[nodiscard]] std::size_t packet_limit() const noexcept final {
    return std::min(route_limit_, refusal ? refusal->datagram_limit() : SIZE_MAX);
  }

  std::optional<refusal_watch> refusal;

 private:
  std::size_t route_limit_;
};

}  // namespace weft::transport
