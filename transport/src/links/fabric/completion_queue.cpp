#include "completion_queue.hpp"

#include <array>
#include <utility>

#include <rdma/fi_errno.h>

namespace weft::transport::fabric {
namespace {

constexpr std::size_t queue_entries = 4096;
constexpr std::size_t completions_per_read = 64;

}  // namespace

completion_queue::completion_queue(domain& device, descriptor_set& wakers)
    : device_{device},
      waits_{device.fabric(),
             device.env().settings.spins ? wait_set::waking::by_clock : wait_set::waking::by_events,
             wakers} {
  fi_cq_attr attributes{};
  attributes.size = queue_entries;
  attributes.format = FI_CQ_FORMAT_MSG;
  queue_ = waits_.open_queue<fid_cq>("fi_cq_open", attributes, [&](fid_cq** out) {
    return fi_cq_open(device.handle(), &attributes, out, nullptr);
  });
}

void completion_queue::abandon(ticket_list& posted) noexcept {
  for (ticket& each : posted) {
    memory::fragment& carried = *std::exchange(each.carried, nullptr);
    if (carried.peer == nullptr && carried.pool != nullptr) carried.release();
  }
  abandoned_.append(posted);
}

std::size_t completion_queue::read(link_events& events) noexcept {
  std::array<fi_cq_msg_entry, completions_per_read> entries;  // NOLINT(*-member-init): output
  clear_errno();
  const ssize_t count = fi_cq_read(queue_, entries.data(), entries.size());
  if (count > 0) {
    waits_.on_completion();
    for (const fi_cq_msg_entry& entry : std::span{entries}.first(static_cast<std::size_t>(count))) {
      device_.complete(entry.op_context, entry.len, 0, events);
    }
    return static_cast<std::size_t>(count);
  }
  if (count == -FI_EAVAIL) {
    fi_cq_err_entry failure{};
    const ssize_t found = fi_cq_readerr(queue_, &failure, 0);
    device_.note_result("fi_cq_readerr", found);
    if (found <= 0) return 0;
    device_.complete(failure.op_context, 0, failure.err, events);
    return 1;
  }
  if (count == -FI_EAGAIN || count == 0) {
    device_.recycle(abandoned_);  // The queue is empty, so nothing names them.
  } else {
    device_.note_result("fi_cq_read", count);
  }
  return 0;
}

}  // namespace weft::transport::fabric
