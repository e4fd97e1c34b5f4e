#include "event_queue.hpp"

#include <array>

#include <rdma/fi_errno.h>

#include <weft/serial/record.hpp>

namespace weft::transport::fabric {
namespace {

// An entry and the most connection data that a provider carries.
struct event_buffer {
  [[nodiscard]] fi_eq_cm_entry& entry() noexcept {
    return *reinterpret_cast<fi_eq_cm_entry*>(bytes.data());
  }
  alignas(fi_eq_cm_entry) std::array<std::byte, sizeof(fi_eq_cm_entry) + 256> bytes{};
};

connection_event failure_of(fid* subject, ssize_t number) noexcept {
  return {.what = connection_event::kind::broken,
          .subject = subject,
          .error = error_from(static_cast<int>(number))};
}

}  // namespace

event_queue::event_queue(wait_set& waits) {
  fi_eq_attr attributes{};
  queue_ = waits.open_queue<fid_eq>("fi_eq_open", attributes, [&](fid_eq** out) {
    return fi_eq_open(waits.fabric(), &attributes, out, nullptr);
  });
}

std::optional<connection_event> event_queue::read() noexcept {
  using kind = connection_event::kind;
  event_buffer buffer;
  std::uint32_t type = 0;
  clear_errno();
  const ssize_t size = fi_eq_read(queue_, &type, buffer.bytes.data(), buffer.bytes.size(), 0);

  if (size == -FI_EAVAIL) {
    fi_eq_err_entry failure{};
    const ssize_t found = fi_eq_readerr(queue_, &failure, 0);
    return found < 0 ? failure_of(nullptr, -found) : failure_of(failure.fid, failure.err);
  }
  if (size < 0 && size != -FI_EAGAIN) return failure_of(nullptr, -size);
  if (std::cmp_less(size, sizeof(fi_eq_cm_entry))) return std::nullopt;

  const fi_eq_cm_entry& entry = buffer.entry();
  if (type == FI_CONNECTED) return connection_event{kind::connected, entry.fid};
  if (type != FI_CONNREQ) return failure_of(entry.fid, FI_ECONNRESET);
  std::span<const std::byte> data{buffer.bytes.data(), static_cast<std::size_t>(size)};
  data = data.subspan(sizeof entry);
  return connection_event{kind::requested, entry.fid, owned_info{entry.info},
                          serial::take<path_token>(data)};
}

bool event_queue::empty() const noexcept {
  event_buffer buffer;
  std::uint32_t type = 0;
  clear_errno();
  return fi_eq_read(queue_, &type, buffer.bytes.data(), buffer.bytes.size(), FI_PEEK) == -FI_EAGAIN;
}

}  // namespace weft::transport::fabric
