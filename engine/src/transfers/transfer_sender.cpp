#include "transfer_sender.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

// A burst is short enough for the loop to yield on time.
constexpr std::size_t burst_bytes = 512 << 10;
// Transfers take turns, so that a long one does not hold up the rest.
constexpr std::size_t bytes_per_turn = 4 << 20;
// Less than this is not worth the end of a packet.
constexpr std::size_t smallest_piece_bytes = 256;

}  // namespace

verdict transfer_sender::on_target(const target_frame& frame) {
  outgoing_transfer* offered = offered_.find(frame.id);
  if (offered == nullptr) return verdict::taken;  // It crossed a withdrawal.
  auto& targets = offered->targets_;
  const std::uint64_t free = targets.empty() ? 0 : targets.back().offset + targets.back().size;
  if (frame.offset < free || frame.offset > offered->size_ ||
      frame.size > offered->size_ - frame.offset || frame.size < smallest_target_bytes) {
    return verdict::violation;
  }
  targets.push_back(frame);
  return verdict::taken;
}

void transfer_sender::on_accept(std::uint64_t id) {
  outgoing_transfer* offered = offered_.find(id);
  if (offered == nullptr) return;  // It crossed a withdrawal.
  offered_.erase(*offered);
  offered->accepted_ = true;
  moving_.push_back(*offered);
  offered->on_accepted();
}

void transfer_sender::on_decline(std::uint64_t id, std::error_code error) {
  outgoing_transfer* offered = offered_.find(id);
  if (offered == nullptr) return;
  offered_.erase(*offered);
  offered->on_end(error);
}

void transfer_sender::on_acknowledged(std::uint64_t packets) {
  while (!settling_.empty() && settling_.front()->awaited_packets_ <= packets) {
    settling_.pop_front()->on_end({});
  }
}

bool transfer_sender::send_burst(transport::session& carrier) {
  refused_ = false;
  if (!can_go_on(carrier)) return false;
  writer_.share();
  const std::uint64_t last_packet = writer_.packets() + carrier.burst_packets();
  for (std::size_t moved = 0; moved < burst_bytes && writer_.packets() < last_packet;) {
    outgoing_transfer* first = moving_.front();
    if (first == nullptr) break;
    const std::size_t piece = send_piece(*first, carrier);
    refused_ = piece == 0;
    if (refused_) break;
    burst_end_ = writer_.packets();
    moved += piece;
    turn_bytes_ += piece;
    if (first->unsent_.left() > 0 && turn_bytes_ < bytes_per_turn) continue;

    turn_bytes_ = 0;
    moving_.pop_front();
    if (first->unsent_.left() > 0) {
      moving_.push_back(*first);
    } else if (first->awaited_packets_ > carrier.acknowledged()) {
      carrier.solicit_acknowledgement();
      settling_.push_back(*first);
    } else {
      first->on_end({});
    }
  }
  return true;
}

// Returns how many bytes went, which is none if the session has no room.
std::size_t transfer_sender::send_piece(outgoing_transfer& moving, transport::session& carrier) {
  const std::size_t offset = moving.size_ - moving.unsent_.left();
  const auto& targets = moving.targets_;
  std::size_t& next = moving.next_target_;
  while (next < targets.size() && targets[next].offset + targets[next].size <= offset) ++next;
  if (next == targets.size()) {
    return copy(moving, moving.unsent_.left());
  }

  const target_frame& target = targets[next];
  if (offset < target.offset) return copy(moving, target.offset - offset);
  const part run = moving.unsent_.run();
  const std::size_t direct = std::min(run.size(), target.offset + target.size - offset);
  const std::size_t least = std::max(smallest_target_bytes, carrier.least_direct_bytes());
  if (direct < least) return copy(moving, moving.unsent_.left());
  const std::size_t piece = direct < burst_bytes + least ? direct : burst_bytes;
  return place(moving, run.first(piece), {target.key, target.address + (offset - target.offset)},
               carrier);
}

std::size_t transfer_sender::place(outgoing_transfer& moving, part bytes,
                                   memory::remote_address target, transport::session& carrier) {
  const auto room = writer_.room(frame_bytes<placed_frame>, frame_writer::priority::control);
  using placement = transport::session::placement;
  const placement result = room.empty() ? placement::refused : carrier.place(bytes, target);
  if (result == placement::refused) return 0;
  if (result == placement::impossible) {
    moving.next_target_ = moving.targets_.size();
    return copy(moving, moving.unsent_.left());
  }
  encode_frame(room.data(), placed_frame{moving.id, static_cast<std::uint32_t>(bytes.size())});
  writer_.advance(frame_bytes<placed_frame>);
  if (carrier.direct() == transport::direct_way::bodies) writer_.end_with_body();
  moving.unsent_.skip(bytes.size());
  moving.awaited_packets_ = writer_.packets();
  return bytes.size();
}

std::size_t transfer_sender::copy(outgoing_transfer& moving, std::size_t most) {
  constexpr std::size_t header = frame_bytes<data_frame>;
  const auto room = writer_.room(header + std::min(most, smallest_piece_bytes));
  if (room.empty()) return 0;
  const std::size_t piece = std::min(most, room.size() - header);
  const data_frame frame{moving.id, static_cast<std::uint32_t>(piece)};
  moving.unsent_.read(encode_frame(room.data(), frame), piece);
  writer_.advance(header + piece);
  return piece;
}

void transfer_sender::fail_offered(std::error_code error) {
  for (outgoing_transfer& offered : offered_.oldest_first()) {
    if (offered.outlasts_closing()) continue;
    offered_.erase(offered);
    offered.on_end(error);
  }
}

void transfer_sender::fail_all(std::error_code error) {
  settling_.append(moving_);
  while (outgoing_transfer* unsettled = settling_.pop_front()) unsettled->on_end(error);
  while (outgoing_transfer* offered = offered_.pop_front()) offered->on_end(error);
}

}  // namespace weft::detail
