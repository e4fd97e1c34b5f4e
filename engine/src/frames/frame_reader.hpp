#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <weft/transport/session.hpp>

#include "frames.hpp"

namespace weft::detail {

/// The header of the message that `bytes` start with, if they do.
[[nodiscard]] inline std::optional<message_frame> message_at(
    std::span<const std::byte> bytes) noexcept {
  if (bytes.size() < frame_bytes<message_frame> ||
      serial::load<frame_type>(bytes.data()) != frame_type::message) {
    return std::nullopt;
  }
  message_frame frame{};
  serial::decode(bytes.data() + sizeof(frame_type), frame);
  return frame;
}

/// Takes a `Frame`, whose type has been read, off `body` and passes it to `handle`, which may
/// return a verdict.
template <class Frame, class Handle>
verdict with_frame(std::span<const std::byte>& body, Handle handle) {
  const auto frame = serial::take<Frame>(body);
  if (!frame) return verdict::violation;
  if constexpr (std::is_void_v<decltype(handle(*frame))>) {
    handle(*frame);
    return verdict::taken;
  } else {
    return handle(*frame);
  }
}

/// A position in the packets of one session. They are read in place.
class frame_reader {
 public:
  explicit frame_reader(transport::session& carrier) noexcept : session_{&carrier} {}

  /// Gives up the last packet, and makes `rest` the next. False if there is none yet.
  bool next_packet() {
    if (session_ != nullptr) rest = session_->next_packet();
    bytes_fetched_ += rest.size();
    return !rest.empty();
  }
  [[nodiscard]] bool more_waiting() const noexcept {
    return session_ != nullptr && session_->more_waiting();
  }
  /// Reads nothing more.
  void detach() noexcept {
    session_ = nullptr;
    rest = {};
  }

  /// How many bytes have been read.
  [[nodiscard]] std::size_t position() const noexcept { return bytes_fetched_ - rest.size(); }

  std::span<const std::byte> rest;  ///< Of the current packet.

 private:
  transport::session* session_;
  std::size_t bytes_fetched_ = 0;
};

}  // namespace weft::detail
