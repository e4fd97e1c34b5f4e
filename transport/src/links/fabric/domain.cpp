#include "domain.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <rdma/fi_errno.h>

#include <weft/error.hpp>

#include "guarantees.hpp"

namespace weft::transport::fabric {
namespace {

constexpr std::size_t most_copies = 4096;
constexpr int tries_for_a_free_key = 8;
constexpr duration retry_interval = std::chrono::milliseconds{1};
constexpr duration repeated_failure_interval = std::chrono::seconds{1};

// The peers of a reliable endpoint share its one send queue, and each copy takes a place there.
std::size_t copies_for(const fi_info& provider) noexcept {
  if (provider.ep_attr->type != FI_EP_RDM) return most_copies;
  return std::clamp<std::size_t>(provider.tx_attr->size, 1, most_copies);
}

std::uint64_t largest_key(const fi_info& provider) noexcept {
  const std::size_t bytes = provider.domain_attr->mr_key_size;
  const bool narrow = bytes > 0 && bytes < sizeof(std::uint64_t);
  return narrow ? (std::uint64_t{1} << (8 * bytes)) - 1 : UINT64_MAX;
}

}  // namespace

domain::domain(owned_info provider, environment& of_engine)
    : environment_{of_engine},
      provider_{std::move(provider)},
      traits_{traits_of(*provider_)},
      fabric_{open_fabric(*provider_)},
      pools_{traits_.packet_bytes, of_engine.settings.pools, *this},
      copies_{
          memory::fragment_class::reserve, {traits_.packet_bytes, copies_for(*provider_)}, *this} {
  domain_ = open_object<fid_domain>("fi_domain", [&](fid_domain** out) {
    return fi_domain(fabric_.get(), provider_.get(), out, nullptr);
  });
}

owned<fid_mr> domain::open_region(std::span<const std::byte> bytes, memory::access wanted,
                                  std::error_code& error) {
  const std::uint64_t rights = FI_SEND | FI_RECV |
                               (traits_.direct == direct_way::remote_writes ? FI_WRITE : 0) |
                               (wanted == memory::access::local ? 0 : FI_REMOTE_WRITE);
  fid_mr* region = nullptr;
  int result = -FI_ENOKEY;
  for (int tries = 0; result == -FI_ENOKEY && tries < tries_for_a_free_key; ++tries) {
    // A key opens its memory to every peer of the domain, so it must not be guessable.
    const std::uint64_t key = environment_.random.next() & largest_key(*provider_);
    result = fi_mr_reg(handle(), bytes.data(), bytes.size(), rights, 0, key, 0, &region, nullptr);
  }
  if (result == 0) return owned<fid_mr>{region};
  // Hardware pins what it registers, and these are how the kernel refuses to pin more.
  error =
      result == -FI_ENOMEM || result == -FI_EPERM ? errc::locked_memory_limit : error_from(-result);
  if (wanted == memory::access::local) note_failure("fi_mr_reg", error);
  return nullptr;
}

memory::registration domain::register_memory(std::span<const std::byte> bytes,
                                             memory::access wanted, std::error_code& error) {
  if (binds_regions()) {  // Such a link is not direct, so only its pools ask.
    auto* slab = new unbound_memory{bytes};
    return {.handle = {slab, [](void* held) { delete static_cast<unbound_memory*>(held); }},
            .descriptor = slab};
  }
  fid_mr* region = open_region(bytes, wanted, error).release();
  if (region == nullptr) return {};
  const auto first_byte = reinterpret_cast<std::uintptr_t>(bytes.data());
  return {
      .handle = {region, [](void* open) { close_object{}(static_cast<fid_mr*>(open)); }},
      .descriptor = fi_mr_desc(region),
      .remote = {.key = fi_mr_key(region), .address = demands(FI_MR_VIRT_ADDR) ? first_byte : 0}};
}

memory::fragment* domain::copy_of(std::span<const std::byte> packet) noexcept {
  memory::fragment* copy = copies_.take();
  if (copy == nullptr) return nullptr;
  std::ranges::copy(packet, copy->storage.data());
  copy->size = packet.size();
  return copy;
}

void domain::complete(void* context, std::size_t size, int error, link_events& events) noexcept {
  if (context == nullptr) return note_result("an operation of the provider's own", -error);
  auto& done = static_cast<ticket&>(*static_cast<fi_context2*>(context));
  if (done.carried == nullptr) return;
  memory::fragment& carried = *done.carried;
  if (error != 0) done.owner->on_failed(carried, error_from(error));
  done.unlink();
  recycle(done);

  carried.posted = false;
  if (done.receives) return done.owner->on_received(carried, size, events);
  carried.peer != nullptr ? carried.peer->on_sent(carried) : carried.release();
}

ticket* domain::take_ticket() noexcept {
  if (ticket* used = free_tickets_.pop_front()) return used;
  return memory::attempt([this] { tickets_.emplace_back(); }) ? nullptr : &tickets_.back();
}

void domain::note_failure(std::string_view what, std::error_code why) noexcept {
  const instant now = environment_.timers.now();
  if (std::exchange(last_failure_, why) == why && now < quiet_until_) return;
  quiet_until_ = now + repeated_failure_interval;
  environment_.log([&] { return fmt::format("libfabric: {} failed: {}", what, why.message()); });
}

void domain::retry_soon() noexcept { environment_.timers.expire_within(retry_, retry_interval); }

}  // namespace weft::transport::fabric
