#include "refusal_watch.hpp"

#include <utility>

#include <weft/error.hpp>

namespace weft::transport {
namespace {

// A refusal comes within a round trip, or never.
constexpr duration first_look_for_refusal = std::chrono::microseconds{250};
constexpr unsigned looks_for_refusal = 12;

}  // namespace

refusal_watch::refusal_watch(route_probe route, path_token token, path_news& news,
                             timer_queue& timers)
    : route_{std::move(route)}, news_{news, token}, timers_{timers} {
  news_.connected();
  route_->knock();
  timers_.expire_within(next_look_, first_look_for_refusal);
}

void refusal_watch::look() {
  if (route_->refused()) news_.broken(errc::connection_refused);
  if (++looks_ == looks_for_refusal) {
    last_limit_ = route_->datagram_limit();
    return route_.reset();
  }
  timers_.expire_within(next_look_, first_look_for_refusal * (1 << looks_));
}

}  // namespace weft::transport
