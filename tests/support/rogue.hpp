#pragma once

#include <algorithm>
#include <span>

#include "core.hpp"

namespace weft::test {

/// A peer that has been admitted, and then runs other code than weft's. It is one connection of an
/// engine whose loop no longer runs, so that a test speaks for it.
class rogue : peer {
 public:
  explicit rogue(const peer& victim) : peer{victim}, wire_{*handle().held->leased} {}

  /// Each sends one packet, if there is room for it.
  void say(std::span<const std::byte> frames) {
    if (stage(frames)) wire_.writer().flush();
  }
  template <class Frame>
  void say_frame(const Frame& frame) {
    say(encoded(frame));
  }
  /// A direct write, as for a transfer that has been accepted, and the frame that tells of it.
  void write(std::span<const std::byte> data, const detail::target_frame& to) {
    const auto placed = encoded(detail::placed_frame{to.id, static_cast<std::uint32_t>(to.size)});
    if (!stage(placed)) return;
    static_cast<void>(wire_.writer().carrier().place(data, {to.key, to.address}));
    wire_.writer().flush();
  }

  /// Acknowledges what has come, and looks at the first frame of each packet.
  void poll() {
    detail::core::of(handle()).networks.poll();
    if (wire_.writer().detached()) return;
    transport::session& carrier = wire_.writer().carrier();
    for (auto rest = carrier.next_packet(); !rest.empty(); rest = carrier.next_packet()) {
      const auto first = serial::take<detail::frame_type>(rest);
      if (first == detail::frame_type::target)
        target = serial::take<detail::target_frame>(rest).value();
      accepted |= first == detail::frame_type::target || first == detail::frame_type::accept;
    }
    if (!wire_.writer().detached()) carrier.end_turn();
  }

  template <class Frame>
  [[nodiscard]] static std::array<std::byte, detail::frame_bytes<Frame>> encoded(
      const Frame& frame) {
    std::array<std::byte, detail::frame_bytes<Frame>> result{};
    detail::encode_frame(result.data(), frame);
    return result;
  }

  bool accepted = false;
  detail::target_frame target{};  ///< The last that it has seen.

 private:
  bool stage(std::span<const std::byte> frames) {
    if (wire_.writer().detached() || frames.empty()) return false;
    frames = frames.first(std::min(frames.size(), wire_.writer().packet_bytes()));
    const auto room = wire_.writer().room(frames.size());
    if (room.empty()) return false;
    std::ranges::copy(frames, room.data());
    wire_.writer().advance(frames.size());
    return true;
  }

  detail::connection& wire_;
};

}  // namespace weft::test
