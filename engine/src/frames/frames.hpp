// The frames that fill packets. docs/wire-format.md describes the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

#include <weft/remote_handle.hpp>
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
  extents = 14,
  request = 15,
  outcome = 16,
  copy = 17,
  refuse = 18,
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

template <frame_type Type>
struct frame_of_offer {
  static constexpr frame_type type = Type;
  std::uint16_t channel;
  std::uint64_t size;
  std::uint64_t tag;
  std::uint64_t id;
  static constexpr auto fields = std::tuple{&frame_of_offer::channel, &frame_of_offer::size,
                                            &frame_of_offer::tag, &frame_of_offer::id};
};

/// A message whose bytes stay with the sender until they are accepted.
using offer_frame = frame_of_offer<frame_type::offer>;
/// The same, of a send that has succeeded already. It is fetched without waiting for a receive.
using copy_frame = frame_of_offer<frame_type::copy>;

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
/// The receiver is closing, and has no room for a copy.
using refuse_frame = frame_about_transfer<frame_type::refuse>;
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
/// The next bytes of a transfer have been written to their target, or follow this packet as its
/// body.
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

struct wire_extent {
  std::uint64_t offset;
  std::uint64_t size;
  static constexpr auto fields = std::tuple{&wire_extent::offset, &wire_extent::size};
};

/// This many `wire_extent`s follow, for the next request.
struct extents_frame {
  static constexpr frame_type type = frame_type::extents;
  std::uint8_t count;
  static constexpr auto fields = std::tuple{&extents_frame::count};
};

/// Asks to read or write those extents of a grant. A write is thereby offered as transfer `id`. For
/// a read, the accept of that transfer follows.
struct request_frame {
  static constexpr frame_type type = frame_type::request;
  std::uint64_t id;
  access direction;
  std::uint64_t engine_life;
  std::uint64_t grant_id;
  static constexpr auto fields = std::tuple{&request_frame::id, &request_frame::direction,
                                            &request_frame::engine_life, &request_frame::grant_id};
};

/// How a request ended. No bytes of it move after this.
struct outcome_frame {
  enum class result : std::uint8_t {
    done = 0,
    closing = 1,
    other_life = 2,
    revoked = 3,
    other_peer = 4,
    wrong_access = 5,
    out_of_bounds = 6,
    too_many_parts = 7,
  };

  static constexpr frame_type type = frame_type::outcome;
  std::uint64_t id;
  result how;
  static constexpr auto fields = std::tuple{&outcome_frame::id, &outcome_frame::how};
};

template <class Frame>
inline constexpr std::size_t frame_bytes = sizeof(frame_type) + serial::size_of<Frame>;

/// Returns the position after the frame.
template <class Frame>
std::byte* encode_frame(std::byte* to, const Frame& frame) noexcept {
  return serial::encode(serial::encode(to, Frame::type), frame);
}

}  // namespace weft::detail
