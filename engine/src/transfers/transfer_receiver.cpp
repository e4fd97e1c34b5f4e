#include "transfer_receiver.hpp"

#include "transfer_sender.hpp"

namespace weft::detail {

void transfer_receiver::accept(incoming_transfer& offered, const cursor& space,
                               bool directly) noexcept {
  if (idle()) ++steps_;
  offered.unfilled_ = space;
  accepted_.push_back(offered);

  memory::registrar* device =
      directly && !writer_.detached() ? writer_.carrier().direct_access() : nullptr;
  cursor rest = space;
  for (std::size_t offset = 0; device != nullptr && rest.left() > 0;) {
    const part run = rest.run();
    if (run.size() >= smallest_target_bytes) {
      // What cannot be registered comes through packets, like the short parts.
      std::error_code error;
      auto opened = device->register_memory(run, memory::access::remote_write, error);
      const memory::remote_address target = opened.remote;
      if (opened.handle) {
        error = memory::attempt([&] { offered.registrations_.push_back(std::move(opened)); });
      }
      if (error) break;
      writer_.control(target_frame{offered.id, offset, run.size(), target.key, target.address});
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

// A remote write has come before the frame. A body is still to come, and until it has, no other
// frame does: so none can end the transfer while the link has its buffer.
verdict transfer_receiver::on_placed(const placed_frame& frame, transport::session& carrier,
                                     bool ends_its_packet) {
  incoming_transfer* moving = accepted_.find(frame.id);
  if (moving == nullptr || frame.size < smallest_target_bytes ||
      frame.size > moving->unfilled_.run().size()) {
    return verdict::violation;
  }
  if (carrier.direct() != transport::direct_way::bodies) {
    if (moving->registrations_.empty()) return verdict::violation;
    count_placed(*moving, frame.size);
    return verdict::taken;
  }
  if (!ends_its_packet || !carrier.receive_body(moving->unfilled_.run().first(frame.size))) {
    return verdict::violation;
  }
  awaiting_body_ = moving;
  body_bytes_ = frame.size;
  start(*moving);
  return verdict::taken;
}

void transfer_receiver::count_placed(incoming_transfer& moving, std::size_t bytes) {
  moving.unfilled_.skip(bytes);
  direct_end_ |= moving.unfilled_.left() == 0;
  on_progress(moving);
}

void transfer_receiver::start(incoming_transfer& moving) {
  if (!std::exchange(moving.started_, true)) moving.on_started();
}

void transfer_receiver::on_progress(incoming_transfer& moving) {
  ++steps_;
  start(moving);
  if (moving.unfilled_.left() == 0) end(moving, {});
}

void transfer_receiver::end(incoming_transfer& ended, std::error_code error) {
  if (awaiting_body_ == &ended) awaiting_body_ = nullptr;  // Only with its session.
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

}  // namespace weft::detail
