#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <system_error>
#include <vector>

#include <weft/memory/keyed_queue.hpp>
#include <weft/transport/session.hpp>

#include "frames/cursor.hpp"
#include "frames/frame_writer.hpp"

namespace weft::detail {

/// On any link, shorter stretches go through packets.
inline constexpr std::size_t smallest_target_bytes = 16 << 10;

/// Bytes that move to the peer once it has accepted them.
class outgoing_transfer : public memory::keyed_hooks<outgoing_transfer>,
                          public memory::list_hook<> {
 public:
  outgoing_transfer(std::uint64_t transfer_id, const buffer_list& bytes,
                    std::pmr::memory_resource& blocks) noexcept
      : id{transfer_id}, size_{bytes.size}, unsent_{bytes}, targets_{&blocks} {}

  /// Nothing touches the bytes any more. This may destroy the transfer.
  virtual void on_end(std::error_code error) = 0;

  virtual void on_accepted() {}
  /// Whether a peer that is closing may still accept it.
  [[nodiscard]] virtual bool outlasts_closing() const noexcept { return false; }

  /// From then on it cannot be withdrawn.
  [[nodiscard]] bool accepted() const noexcept { return accepted_; }

  const std::uint64_t id;

 protected:
  ~outgoing_transfer() = default;

 private:
  friend class transfer_sender;

  std::size_t size_;
  cursor unsent_;
  std::pmr::vector<target_frame> targets_;  // In order, and apart.
  std::size_t next_target_ = 0;
  std::uint64_t awaited_packets_ = 0;  // The link has the bytes until the peer holds this many.
  bool accepted_ = false;
};

/// The outgoing transfers of one connection:  offered -> moving -> settling.
///
/// It feeds the session one short burst at a time, so that small messages never queue behind much.
class transfer_sender {
 public:
  explicit transfer_sender(frame_writer& writer) noexcept : writer_{writer} {}

  [[nodiscard]] bool idle() const noexcept {
    return offered_.empty() && moving_.empty() && settling_.empty();
  }

  [[nodiscard]] bool awaits_acknowledgement() const noexcept { return !settling_.empty(); }

  [[nodiscard]] std::uint64_t next_id() noexcept { return ++last_id_; }

  /// The caller tells the peer of both.
  void offer(outgoing_transfer& offered) noexcept { offered_.push_back(offered); }
  void withdraw(outgoing_transfer& offered) noexcept { offered_.erase(offered); }

  [[nodiscard]] verdict on_target(const target_frame& frame);
  void on_accept(std::uint64_t id);
  /// Ends a transfer that has not been accepted, if there is one.
  void on_decline(std::uint64_t id, std::error_code error);
  void on_acknowledged(std::uint64_t packets);

  /// True if it had anything to try.
  bool send_burst(transport::session& carrier);
  /// Whether `send_burst` has something to do that no event will announce.
  [[nodiscard]] bool can_go_on(const transport::session& carrier) const noexcept {
    return !moving_.empty() && !refused_ && carrier.departed() >= burst_end_;
  }

  /// The peer is closing.
  void fail_offered(std::error_code error);
  /// The session has ended.
  void fail_all(std::error_code error);

  /// What has been moved so far arrives when the peer holds this many packets.
  [[nodiscard]] std::uint64_t packets() const noexcept { return burst_end_; }

 private:
  std::size_t send_piece(outgoing_transfer& moving, transport::session& carrier);
  std::size_t place(outgoing_transfer& moving, part bytes, memory::remote_address target,
                    transport::session& carrier);
  std::size_t copy(outgoing_transfer& moving, std::size_t most);

  frame_writer& writer_;
  memory::keyed_queue<outgoing_transfer, outgoing_transfer, &outgoing_transfer::id> offered_;
  memory::intrusive_list<outgoing_transfer> moving_;
  memory::intrusive_list<outgoing_transfer> settling_;
  std::uint64_t last_id_ = 0;
  std::uint64_t burst_end_ = 0;
  std::size_t turn_bytes_ = 0;  // Moved for the first transfer since it came to the front.
  bool refused_ = false;
};

}  // namespace weft::detail
