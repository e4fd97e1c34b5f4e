#include "shared_receives.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace weft::transport::fabric {
namespace {

constexpr std::size_t spare_receives = 3;
constexpr std::size_t most_receives_under_load = 32;
constexpr duration quiet_spell = std::chrono::milliseconds{1};

owned<fid_ep> open_context(domain& device) {
  return open_object<fid_ep>("fi_srx_context", [&](fid_ep** out) {
    return fi_srx_context(device.handle(), device.provider().rx_attr, out, nullptr);
  });
}

}  // namespace

shared_receives::shared_receives(completion_queue& completions)
    : device_{completions.device()}, context_{completions, open_context(device_), *this} {}

void shared_receives::replenish() noexcept {
  post_up_to(std::min(paths_ + spare_receives, most_receives_under_load));
  if (in_use() < paths_ + spare_receives) {
    device_.env().timers.expire_within(quiet_timer_, quiet_spell);
  }
}

// Those that are posted, and those whose packets are being read.
std::size_t shared_receives::in_use() const noexcept {
  return device_.pools().receive.in_use() - device_.pools().set_aside;
}

void shared_receives::post_up_to(std::size_t wanted) noexcept {
  while (in_use() < wanted && context_.post_receive()) {
  }
}

void shared_receives::on_quiet_timer() noexcept {
  if (!std::exchange(received_lately_, false)) post_up_to(paths_ + spare_receives);
}

// It does not say whose packet it was. That path breaks, or its session finds the gap.
void shared_receives::on_failed(const memory::fragment& /*carried*/, std::error_code why) noexcept {
  if (why == std::errc::operation_canceled) return;  // It only follows a break.
  ++device_.env().packets_dropped;
  device_.note_failure("a receive", why);
}

void shared_receives::on_received(memory::fragment& filled, std::size_t size,
                                  link_events& events) noexcept {
  received_lately_ = true;
  filled.size = size;
  size > 0 ? events.on_packet(filled, nullptr) : filled.release();
}

}  // namespace weft::transport::fabric
