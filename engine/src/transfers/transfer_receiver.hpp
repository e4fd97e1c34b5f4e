#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

#include <weft/memory/keyed_queue.hpp>
#include <weft/memory/registration.hpp>

#include "frames/cursor.hpp"
#include "frames/frame_writer.hpp"

namespace weft::detail {

/// A buffer that the peer fills.
class incoming_transfer : public memory::keyed_hooks<incoming_transfer> {
 public:
  incoming_transfer(std::uint64_t transfer_id, std::pmr::memory_resource& blocks) noexcept
      : id{transfer_id}, registrations_{&blocks} {}

  /// Its first bytes are coming, so the sender has heard the accept and cannot withdraw it.
  virtual void on_started() {}
  /// Nothing touches the buffer any more. This may destroy the transfer.
  virtual void on_end(std::error_code error) = 0;

  const std::uint64_t id;

 protected:
  ~incoming_transfer() = default;

 private:
  friend class transfer_receiver;

  cursor unfilled_;
  bool started_ = false;
  std::pmr::vector<memory::registration> registrations_;
};

/// The incoming transfers of one connection.
class transfer_receiver {
 public:
  explicit transfer_receiver(frame_writer& writer) noexcept : writer_{writer} {}

  /// Tells the peer to send. If it may go `directly`, the long parts of `space` are opened to
  /// direct writes, for this transfer alone.
  void accept(incoming_transfer& offered, const cursor& space, bool directly = true) noexcept;

  [[nodiscard]] verdict on_data(std::uint64_t id, std::span<const std::byte> bytes);
  [[nodiscard]] verdict on_placed(const placed_frame& frame, transport::session& carrier,
                                  bool ends_its_packet);
  /// Counts the body that the last such frame announced, if it has come. Call before any
  /// other frame about transfers.
  void take_body(const transport::session& carrier) {
    if (awaiting_body_ != nullptr && !carrier.awaits_body()) {
      count_placed(*std::exchange(awaiting_body_, nullptr), body_bytes_);
    }
  }

  /// Whether a direct write has ended a transfer since the last call.
  [[nodiscard]] bool consume_direct_end() noexcept { return std::exchange(direct_end_, false); }

  /// Ends the transfer, if there is one.
  void fail(std::uint64_t id, std::error_code error);
  void end(incoming_transfer& ended, std::error_code error);
  void fail_all(std::error_code error);

  [[nodiscard]] bool idle() const noexcept { return accepted_.empty(); }
  /// Rises while bytes arrive.
  [[nodiscard]] std::uint64_t progress() const noexcept { return steps_; }

 private:
  void count_placed(incoming_transfer& moving, std::size_t bytes);
  static void start(incoming_transfer& moving);
  void on_progress(incoming_transfer& moving);

  frame_writer& writer_;
  memory::keyed_queue<incoming_transfer, incoming_transfer, &incoming_transfer::id> accepted_;
  incoming_transfer* awaiting_body_ = nullptr;
  std::size_t body_bytes_ = 0;
  std::uint64_t steps_ = 0;
  bool direct_end_ = false;
};

}  // namespace weft::detail
