// The frames that fill packets. docs/wire-format.md describes the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

#include <weft/serial/record.hpp>

namespace weft::detail {

/// The first byte of a frame.
enum class frame_type : std::uint8_t {
  message = 1,
  offer = 2,
  withdraw = 3,
  decline = 4,
  target = 5,
  accept = 6,
  data = 7,
  placed = 8,
  credit = 9,
  want = 10,
  spare = 11,
  closing = 12,
  fin = 13,
};

/// What became of a frame.
enum class verdict : std::uint8_t { taken, left, violation };

/// A whole message. Its bytes follow, and run on through the next packets if this one is too short.
struct message_frame {
  static constexpr frame_type type = frame_type::message;
  std::uint16_t channel;
  std::uint32_t size;
  std::uint64_t tag;
  static constexpr auto fields =
      std::tuple{&message_frame::channel, &message_frame::size, &message_frame::tag};
};

/// A message whose bytes stay with the sender until they are accepted.
struct offer_frame {
  static constexpr frame_type type = frame_type::offer;
  std::uint16_t channel;
  std::uint64_t size;
  std::uint64_t tag;
  std::uint64_t id;
  static constexpr auto fields =
      std::tuple{&offer_frame::channel, &offer_frame::size, &offer_frame::tag, &offer_frame::id};
};

template <frame_type Type>
struct frame_about_transfer {
  static constexpr frame_type type = Type;
  std::uint64_t id;
  static constexpr auto fields = std::tuple{&frame_about_transfer::id};
};

/// The sender has cancelled its offer, and ignores an accept that crosses this.
using withdraw_frame = frame_about_transfer<frame_type::withdraw>;
/// The receiver has discarded the message.
using decline_frame = frame_about_transfer<frame_type::decline>;
/// The receiver has a buffer for the bytes. Any targets come before this.
using accept_frame = frame_about_transfer<frame_type::accept>;

/// A stretch of a transfer that may be written straight into the receiver's memory.
struct target_frame {
  static constexpr frame_type type = frame_type::target;
  std::uint64_t id;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t key;
  std::uint64_t address;
  static constexpr auto fields =
      std::tuple{&target_frame::id, &target_frame::offset, &target_frame::size, &target_frame::key,
                 &target_frame::address};
};

template <frame_type Type>
struct frame_of_transfer {
  static constexpr frame_type type = Type;
  std::uint64_t id;
  std::uint32_t size;
  static constexpr auto fields = std::tuple{&frame_of_transfer::id, &frame_of_transfer::size};
};

/// The next bytes of a transfer follow, in this packet.
using data_frame = frame_of_transfer<frame_type::data>;
/// The next bytes of a transfer have been written to their target.
using placed_frame = frame_of_transfer<frame_type::placed>;

/// More credit for a channel.
struct credit_frame {
  enum class state : std::uint8_t {
    keeping_up = 0,
    backed_up = 1,  ///< Messages lie unread, so only small ones should come unasked.
    refused = 2,    ///< There is no budget to open the channel.
  };

  static constexpr frame_type type = frame_type::credit;
  std::uint16_t channel;
  std::uint32_t bytes;
  state receiver;
  static constexpr auto fields =
      std::tuple{&credit_frame::channel, &credit_frame::bytes, &credit_frame::receiver};
};

template <frame_type Type>
struct frame_about_credit {
  static constexpr frame_type type = Type;
  std::uint16_t channel;
  std::uint32_t bytes;
  static constexpr auto fields =
      std::tuple{&frame_about_credit::channel, &frame_about_credit::bytes};
};

/// The sender cannot go on until it has this much credit. It opens any channel but the first so.
using want_frame = frame_about_credit<frame_type::want>;
/// An idle sender gives credit back.
using spare_frame = frame_about_credit<frame_type::spare>;

template <frame_type Type>
struct bare_frame {
  static constexpr frame_type type = Type;
  static constexpr auto fields = std::tuple{};
};

/// No more offers will be accepted, and no more messages should be sent.
using closing_frame = bare_frame<frame_type::closing>;
/// No more messages follow.
using fin_frame = bare_frame<frame_type::fin>;

template <class Frame>
inline constexpr std::size_t frame_bytes = sizeof(frame_type) + serial::size_of<Frame>;

/// Returns the position after the frame.
template <class Frame>
std::byte* encode_frame(std::byte* to, const Frame& frame) noexcept {
  return serial::encode(serial::encode(to, Frame::type), frame);
}

}  // namespace weft::detail
