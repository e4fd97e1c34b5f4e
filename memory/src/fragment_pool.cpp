#include <algorithm>
#include <cassert>
#include <limits>
#include <new>
#include <utility>

#include <weft/memory/fragment_pool.hpp>
#include <weft/memory/pages.hpp>
#include <weft/memory/prefetch.hpp>

namespace weft::memory {
namespace {

constexpr std::size_t first_step = 4;
constexpr std::size_t largest_step = 64;
constexpr std::size_t short_packet_bytes = 4096;
constexpr std::size_t uncapped = std::numeric_limits<std::size_t>::max();

fragment_pool::shape within(std::size_t pool_bytes, std::size_t fragment_bytes) {
  return {fragment_bytes, std::max<std::size_t>(pool_bytes / fragment_bytes, 1)};
}

}  // namespace

void fragment::release() noexcept { pool->release(*this); }

fragment* fragment_pool::take() noexcept {
  if (!ensure_free(1)) return nullptr;
  ++in_use_;
  return free_.pop_front();
}

void fragment_pool::release(fragment& used) noexcept {
  assert(used.pool == this && in_use_ > 0);
  used.unlink();
  used.peer = nullptr;
  used.posted = used.acknowledged = used.urgent = used.announces = false;
  used.transmissions = 0;
  used.user_registration.handle.reset();
  if (kind_ != fragment_class::user && std::exchange(used.size, 0) > short_packet_bytes) {
    used.resident = busy_ = true;
    trimming_ = false;
  }
  if (trimming_) trim(used);
  free_.push_front(used);
  --in_use_;
  call_next();
}

bool fragment_pool::trim_if_idle() noexcept {
  trimming_ = !std::exchange(busy_, false);
  if (!trimming_) return false;
  for (fragment& unused : free_) trim(unused);
  return true;
}

void fragment_pool::trim(fragment& unused) const noexcept {
  if (std::exchange(unused.resident, false) && !device_.needs_registration(access::local)) {
    pages::discard(unused.storage.subspan(short_packet_bytes));
  }
}

bool fragment_pool::admit(fragment_waiter& waiter, std::size_t count) noexcept {
  if ((line_.empty() || line_.front() == &waiter) && ensure_free(count)) {
    leave(waiter);
    return true;
  }
  waiter.wanted_ = count;
  if (!waiter.linked()) line_.push_back(waiter);
  return false;
}

void fragment_pool::leave(fragment_waiter& waiter) noexcept {
  if (!waiter.linked()) return;
  waiter.unlink();
  call_next();
}

void fragment_pool::call_next() noexcept {
  fragment_waiter* first = line_.front();
  if (first != nullptr && available() >= first->wanted_) first->on_turn();
}

bool fragment_pool::ensure_free(std::size_t count) noexcept {
  if (count > available()) return false;
  while (allocated_ - in_use_ < count) {
    if (!grow()) return false;
  }
  return true;
}

// Memory that cannot be had or registered leaves the pool at its present size.
bool fragment_pool::grow() noexcept try {
  const auto step = std::clamp(allocated_, first_step, largest_step);
  const auto count = std::min(step, shape_.cap - allocated_);
  const auto stride = (shape_.fragment_bytes + line_bytes - 1) / line_bytes * line_bytes;

  // Left uninitialised, so that a page costs nothing until a packet reaches it.
  slab added;
  added.storage = std::make_unique_for_overwrite<std::byte[]>(count * stride);
  added.fragments = std::make_unique<fragment[]>(count);
  const std::span storage{added.storage.get(), count * stride};
  if (!storage.empty() && device_.needs_registration(access::local)) {
    std::error_code error;
    added.registered = device_.register_memory(storage, access::local, error);
    if (error) return false;
  }

  const slab& kept = slabs_.emplace_back(std::move(added));
  for (std::size_t index = 0; index < count; ++index) {
    fragment& fresh = kept.fragments[index];
    fresh.kind = kind_;
    fresh.pool = this;
    fresh.storage = storage.subspan(index * stride, shape_.fragment_bytes);
    fresh.descriptor = kept.registered.descriptor;
    free_.push_back(fresh);
  }
  allocated_ += count;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

fragment_pools::fragment_pools(std::size_t packet_bytes, const limits& caps,
                               registrar& device) noexcept
    : eager{fragment_class::eager,
            within(caps.eager_bytes, std::min(packet_bytes, small_packet_bytes)), device},
      max{fragment_class::max, within(caps.max_bytes, packet_bytes), device},
      user{fragment_class::user, {0, caps.user_fragments}, device},
      receive{fragment_class::receive, {packet_bytes, uncapped}, device},
      reserve{fragment_class::reserve, {eager.fragment_bytes(), uncapped}, device},
      relief{fragment_class::max, {packet_bytes, uncapped}, device} {}

bool fragment_pools::trim_if_idle() noexcept {
  bool idle = true;
  for (fragment_pool* pool : {&max, &receive, &relief}) idle &= pool->trim_if_idle();
  return idle;
}

std::size_t fragment_pools::fragments_in_use() const noexcept {
  return eager.in_use() + max.in_use() + user.in_use() + relief.in_use();
}

std::size_t fragment_pools::allocated_bytes() const noexcept {
  std::size_t total = 0;
  for (const fragment_pool* pool : {&eager, &max, &receive, &reserve, &relief}) {
    total += pool->allocated() * pool->fragment_bytes();
  }
  return total;
}

}  // namespace weft::memory
