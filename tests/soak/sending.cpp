#include <csignal>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/pattern.hpp"
#include "traffic.hpp"

namespace weft::soak {
namespace {

/// False once the connection has ended.
asio::awaitable<bool> send_one(conversation& talk, std::size_t lane) {
  stream_ledger& stream = talk.mine.messages.at(lane);
  const std::uint32_t number = stream.start();
  const std::uint64_t tag = stream_tags{talk.book, talk.mine, lane}.of(number);
  // Unmapped as soon as the send completes, so that weft cannot touch it later unnoticed.
  const test::mapping memory{size_for(tag) + 1};
  const auto bytes = memory.span().first(size_for(tag));
  test::fill(bytes, tag);
  const asio::const_buffer data{bytes.data(), bytes.size()};

  const peer channel = talk.other.channel(channels.at(lane));
  attempt sending = talk.begin("a send", 4);
  if (talk.home.random.one_in(3) && channel.try_send(tag, data, sending.error)) {
    stream.mark(number, fate::copied);
    talk.count(event::sent_at_once);
  } else if (!sending.error) {
    co_await channel.async_send(tag, data, sending.token());
  }

  if (!sending.error) {
    stream.mark(number, fate::sent);
    co_return true;
  }
  if (!sending.aborted()) talk.expect_ending(sending);
  if (sending.error == errc::peer_lost) co_return false;  // It may or may not have arrived.
  stream.mark(number, fate::never_sent);
  talk.count(sending.aborted() ? event::send_aborted : event::send_refused);
  co_return sending.aborted();
}

task flush(conversation& talk, std::size_t lane) {
  stream_ledger& stream = talk.mine.messages.at(lane);
  const std::uint32_t covered = stream.started();
  const peer channel = talk.other.channel(channels.at(lane));
  attempt flushing = talk.begin("a flush", 8);
  co_await channel.async_flush(flushing.token());
  if (flushing.aborted()) co_return;
  if (flushing.error) co_return talk.expect_ending(flushing);
  stream.vouch_for(covered);
  talk.count(event::flushed);

  // No moment to die is harder on the flush's promise.
  seat& place = talk.home.shared.seats[seat_of(talk.home.self)];
  if (place.condemned == talk.home.self) {
    place.killed = talk.home.self;
    static_cast<void>(std::raise(SIGKILL));
  }
}

}  // namespace

std::size_t size_for(std::uint64_t tag) {
  const std::uint64_t mixed = XXH3_64bits(&tag, sizeof tag);
  const std::uint64_t percentile = mixed % 100;
  const std::uint64_t scale = (mixed >> 8U) % 256;
  const std::uint64_t fraction = mixed >> 16U;
  if (percentile < 4) return 0;
  if (percentile < 8) return peer::eager_bytes - 1 + fraction % 3;
  if (percentile < 88) return fraction % (peer::eager_bytes >> scale % 12);
  if (percentile < 99) return fraction % (test::mib >> scale % 6);
  return test::mib / 2 + fraction % ((11 * test::mib / 2) >> scale % 3);
}

task send_messages(conversation& talk, std::size_t lane) {
  for (;;) {
    co_await talk.rest();
    for (auto left = talk.home.random.of_any_magnitude(40); left > 0; --left) {
      const bool open = co_await send_one(talk, lane);
      if (!open) co_return;
    }
    if (talk.home.random.one_in(3)) co_await flush(talk, lane);
  }
}

}  // namespace weft::soak
