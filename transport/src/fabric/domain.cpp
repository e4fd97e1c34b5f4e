#include "domain.hpp"

#include <algorithm>
#include <array>

#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include <weft/error.hpp>

namespace weft::transport::fabric {
namespace {

constexpr std::size_t queue_entries = 4096;
constexpr std::size_t completions_per_read = 64;
constexpr std::size_t most_copies = 4096;

}  // namespace

domain::domain(owned_info provider, const link_traits& traits, environment& of_engine,
               descriptor_set& wakers)
    : environment_{of_engine},
      provider_{std::move(provider)},
      traits_{traits},
      waits_{*provider_,
             of_engine.settings.spins ? wait_set::waking::by_clock : wait_set::waking::by_events,
             wakers},
      pools_{traits.packet_bytes, of_engine.settings.pools, *this},
      copies_{memory::fragment_class::reserve, {traits.packet_bytes, most_copies}, *this} {
  domain_ = open_object<fid_domain>("fi_domain", [&](fid_domain** out) {
    return fi_domain(waits_.fabric(), provider_.get(), out, nullptr);
  });
  fi_cq_attr attributes{};
  attributes.size = queue_entries;
  attributes.format = FI_CQ_FORMAT_MSG;
  waits_.include(attributes);
  queue_ = open_object<fid_cq>(
      "fi_cq_open", [&](fid_cq** out) { return fi_cq_open(handle(), &attributes, out, nullptr); });
}

memory::registration domain::register_memory(std::span<const std::byte> bytes,
                                             memory::access wanted, std::error_code& error) {
  // A key opens its memory to every peer of the domain, so it must not be guessable.
  const std::uint64_t key = environment_.random.next();
  const std::uint64_t rights =
      FI_SEND | FI_WRITE | (wanted == memory::access::local ? 0 : FI_REMOTE_WRITE) | FI_RECV;
  fid_mr* region = nullptr;
  const int result =
      fi_mr_reg(handle(), bytes.data(), bytes.size(), rights, 0, key, 0, &region, nullptr);
  if (result != 0) {
    // Hardware pins what it registers, and these are how the kernel refuses to pin more.
    error = result == -FI_ENOMEM || result == -FI_EPERM ? errc::locked_memory_limit
                                                        : error_from(-result);
    return {};
  }
  return {.handle = {region, [](void* open) { close_object{}(static_cast<fid_mr*>(open)); }},
          .descriptor = fi_mr_desc(region),
          .remote = {.key = fi_mr_key(region), .address = 0}};
}

void domain::send_copy(fid_ep& endpoint, fi_addr_t to, std::span<const std::byte> packet,
                       ticket_list& posted) noexcept {
  if (packet.size() <= provider_->tx_attr->inject_size) {
    fi_inject(&endpoint, packet.data(), packet.size(), to);
  } else if (memory::fragment* copy = copies_.take()) {
    std::ranges::copy(packet, copy->storage.data());
    const auto start = [&](void* context) {
      return fi_send(&endpoint, copy->storage.data(), packet.size(), copy->descriptor, to, context);
    };
    if (post(*copy, posted, start) != 0) copy->release();
  }
}

bool domain::post_receive(fid_ep& endpoint, ticket_list& posted, port* receiver) {
  memory::fragment* empty = pools_.receive.take();
  if (empty == nullptr) return false;
  const ssize_t result = post(*empty, posted, [&](fi_context2* context) {
    static_cast<ticket*>(context)->receiver = receiver;
    return fi_recv(&endpoint, empty->storage.data(), empty->capacity(), empty->descriptor,
                   FI_ADDR_UNSPEC, context);
  });
  if (result != 0) empty->release();
  return result == 0;
}

void domain::abandon(ticket_list& posted) noexcept {
  for (ticket& each : posted) {
    if (each.carried->peer == nullptr) each.carried->release();
    each.carried = nullptr;
  }
  abandoned_tickets_.append(posted);
}

std::size_t domain::read_completions(link_events& events) {
  std::array<fi_cq_msg_entry, completions_per_read> entries;  // NOLINT(*-member-init): output
  clear_errno();
  const ssize_t count = fi_cq_read(queue_.get(), entries.data(), entries.size());
  if (count > 0) {
    waits_.on_completion();
    for (const fi_cq_msg_entry& entry : std::span{entries}.first(std::size_t(count))) {
      complete(entry.op_context, entry.len, events);
    }
    return static_cast<std::size_t>(count);
  }
  if (fi_cq_err_entry failure{};
      count == -FI_EAVAIL && fi_cq_readerr(queue_.get(), &failure, 0) > 0) {
    if (failure.err == FI_ETRUNC) ++environment_.packets_dropped;
    complete(failure.op_context, std::nullopt, events);
    return 1;
  }
  free_tickets_.append(abandoned_tickets_);  // The queue is empty, so nothing names them.
  return 0;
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
