#include "transfer_receiver.hpp"

#include "transfer_sender.hpp"

namespace weft::detail {

void transfer_receiver::accept(incoming_transfer& offered, memory::registrar* device) {
  if (accepted_.empty()) stalled_ticks_ = 0;
  accepted_.push_back(offered);

  cursor rest = offered.unfilled_;
  for (std::size_t offset = 0; device != nullptr && rest.left() > 0;) {
    const part run = rest.run();
    if (run.size() >= smallest_target_bytes) {
      // What cannot be registered comes through packets, like the short parts.
      std::error_code error;
      auto opened = device->register_memory(run, memory::access::remote_write, error);
      if (error) break;
      writer_.control(
          target_frame{offered.id, offset, run.size(), opened.remote.key, opened.remote.address});
      offered.registrations_.push_back(std::move(opened));
    }
    rest.skip(run.size());
    offset += run.size();
  }
  writer_.control(accept_frame{offered.id});
}

verdict transfer_receiver::on_data(std::uint64_t id, std::span<const std::byte> bytes) {
  incoming_transfer* moving = accepted_.find(id);
  if (moving == nullptr || bytes.empty() || bytes.size() > moving->unfilled_.left()) {
    return verdict::violation;
  }
  moving->unfilled_.write(bytes);
  on_progress(*moving);
  return verdict::taken;
}

verdict transfer_receiver::on_placed(const placed_frame& frame) {
  incoming_transfer* moving = accepted_.find(frame.id);
  if (moving == nullptr || moving->registrations_.empty() || frame.size == 0 ||
      frame.size > moving->unfilled_.left()) {
    return verdict::violation;
  }
  moving->unfilled_.skip(frame.size);
  direct_end_ |= moving->unfilled_.left() == 0;
  on_progress(*moving);
  return verdict::taken;
}

void transfer_receiver::on_progress(incoming_transfer& moving) {
  stalled_ticks_ = 0;
  if (moving.unfilled_.left() == 0) end(moving, {});
}

void transfer_receiver::end(incoming_transfer& ended, std::error_code error) {
  accepted_.erase(ended);
  ended.registrations_.clear();
  ended.on_end(error);
}

void transfer_receiver::fail(std::uint64_t id, std::error_code error) {
  if (incoming_transfer* known = accepted_.find(id)) end(*known, error);
}

void transfer_receiver::fail_all(std::error_code error) {
  while (incoming_transfer* first = accepted_.oldest_first().front()) end(*first, error);
}

bool transfer_receiver::on_tick() noexcept {
  return accepted_.empty() || ++stalled_ticks_ <= transport::session::ticks_per_timeout;
}

}  // namespace weft::detail
