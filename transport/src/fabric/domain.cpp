#include "domain.hpp"

#include <algorithm>

#include <rdma/fi_errno.h>

#include <weft/error.hpp>

#include "guarantees.hpp"

namespace weft::transport::fabric {
namespace {

constexpr std::size_t most_copies = 4096;
constexpr int tries_for_a_free_key = 8;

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
  const std::uint64_t rights = FI_SEND | FI_RECV | (traits_.direct ? FI_WRITE : 0) |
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

// A send that failed needs no report of its own: its path breaks, or its packet counts as lost.
void domain::complete(void* context, std::optional<std::size_t> size, link_events& events) {
  if (context == nullptr) return;
  auto& done = static_cast<ticket&>(*static_cast<fi_context2*>(context));
  if (done.carried == nullptr) return;
  memory::fragment& carried = *done.carried;
  port* const receiver = done.receiver;
  done.unlink();
  free_tickets_.push_front(done);

  carried.posted = false;
  if (carried.peer != nullptr) return carried.peer->on_sent(carried);
  if (carried.kind != memory::fragment_class::receive) return carried.release();
  on_received(receiver);
  if (size.value_or(0) == 0) return carried.release();  // An empty one is a `route_probe`'s.
  carried.size = *size;
  events.on_packet(carried, receiver);
}

ticket& domain::take_ticket() {
  ticket* used = free_tickets_.pop_front();
  return used != nullptr ? *used : tickets_.emplace_back();
}

}  // namespace weft::transport::fabric
