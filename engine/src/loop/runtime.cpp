#include "runtime.hpp"

#include <utility>

namespace weft::detail {
namespace {

transport::settings for_transport(const options& chosen) {
  return {.spins = chosen.wait == wait_mode::spin,
          .peer_timeout = chosen.peer_timeout,
          .send_window_bytes = chosen.send_window_bytes,
          .reorder_bytes = chosen.receive_budget_bytes / 16,
          .pools = {chosen.eager_pool_bytes, chosen.max_pool_bytes, chosen.user_fragments},
          .idle_regions = {chosen.idle_regions, chosen.idle_region_bytes},
          .log = chosen.log,
          .secret = chosen.secret,
          .allow_unauthenticated = chosen.allow_unauthenticated};
}

}  // namespace

struct region_pin {
  memory::registry::pin region;
  region_pin* next;
};

runtime::runtime(options chosen, transport::random_source random)
    : settings{std::move(chosen)}, env{for_transport(settings), random} {
  env.injected = settings.faults;
  unpacked_limit_bytes = settings.unpacked_limit_bytes;
}

void runtime::pin(operation& pending, std::span<const std::byte> bytes) {
  memory::region_record* region = env.regions.covering(bytes);
  if (region == nullptr || (pending.pins != nullptr && pending.pins->region.get() == region))
    return;
  pending.pins = &blocks.make<region_pin>(memory::registry::pinned(*region), pending.pins);
}

[[gnu::noinline]] void runtime::unpin(operation& ended) noexcept {
  while (ended.pins != nullptr) blocks.destroy(*std::exchange(ended.pins, ended.pins->next));
}

}  // namespace weft::detail
