#include <optional>
#include <span>

#include "breach.hpp"
#include "support/pattern.hpp"
#include "traffic.hpp"

namespace weft::soak {
namespace {

/// Takes the messages of one channel, one at a time, each in a way chosen at random.
class stream_reader {
 public:
  stream_reader(conversation& talk, std::size_t lane)
      : talk_{talk},
        random_{talk.home.random},
        stream_{talk.theirs.messages.at(lane)},
        tags_{talk.book, talk.theirs, lane},
        from_peer_{talk.other.channel(channels.at(lane))},
        from_any_{talk.home.local.channel(channels.at(lane))} {}

  task run() {
    // Each large message that the end cut off gives one error, and others may lie behind it.
    while (errors_in_a_row_ <= senders_per_channel) {
      if (!ending_ && random_.one_in(30)) co_await sleep_for(random_.up_to(longest_dawdle));
      co_await receive_somehow();
    }
    const bool orderly = ending_ == asio::error::eof;
    if (!orderly && stream_.flushed() > 0) talk_.count(event::flush_outlived_sender);
    miss_up_to(orderly ? stream_.started() : stream_.flushed());
  }

 private:
  static constexpr std::chrono::milliseconds longest_dawdle{50};

  task receive_somehow() {
    attempt receiving = talk_.begin("a receive");
    // Only a receive that is bound to the peer, and takes any tag, is sure to complete.
    const bool any_peer = !ending_ && random_.one_in(5);
    const bool exact = !ending_ && random_.one_in(5);
    if (any_peer || exact || random_.one_in(5)) receiving.cancel_soon(random_);
    const receiver& from = any_peer ? from_any_ : from_peer_;
    match wanted = any_peer ? match{tags_.stream, stream_tags::stream_bits} : any_tag;
    if (exact) wanted = tags_.of(next_);

    const std::uint32_t before = next_;
    const std::uint64_t way = ending_ ? 0 : random_.below(3);
    if (way == 0) co_await receive_owned(from, wanted, receiving);
    if (way == 1) co_await receive_into_buffer(from, wanted, receiving);
    if (way == 2) co_await probe_and_read(from, wanted, receiving);
    if (any_peer && next_ != before) talk_.count(event::received_from_any_peer);
  }

  task receive_owned(const receiver& from, match wanted, attempt& receiving) {
    const message got = co_await from.async_receive(wanted, receiving.token());
    if (receiving.error) co_return note_failure(receiving);
    take(got.tag(), got.source(), got.bytes(), event::received_owned);
  }

  task receive_into_buffer(const receiver& from, match wanted, attempt& receiving) {
    std::size_t room = size_for(tags_.of(next_));
    if (random_.one_in(2)) room = random_.of_any_magnitude(8 * test::mib);
    const test::mapping memory{room + 1};
    const asio::mutable_buffer space{memory.span().data(), room};

    std::optional<receipt> got;
    if (random_.one_in(2)) got = from.try_receive(wanted, space, receiving.error);
    const event way = got ? event::received_at_once : event::received_into_buffer;
    if (!got && !receiving.error)
      got = co_await from.async_receive(wanted, space, receiving.token());

    if (receiving.error == errc::message_too_large && got->size > room) {
      co_return talk_.count(event::too_large);
    }
    if (receiving.error) co_return note_failure(receiving);
    take(got->tag, got->source, memory.span().first(got->size), way);
  }

  task probe_and_read(const receiver& from, match wanted, attempt& probing) {
    arrival claimed = co_await from.async_probe(wanted, probing.token());
    if (probing.error) co_return note_failure(probing);
    if (random_.one_in(10)) co_await sleep_for(random_.up_to(longest_dawdle));
    if (random_.one_in(8)) co_return talk_.count(event::put_back);
    if (random_.one_in(8)) {
      // It gets no mark, since its sender may abort it at the same moment.
      advance_past(claimed.tag(), claimed.source(), claimed.size());
      claimed.discard();
      co_return talk_.count(event::discarded);
    }

    attempt reading = talk_.begin("reading a probed message", 5);
    const message got = co_await claimed.async_read(reading.token());
    if (reading.error == errc::withdrawn) co_return talk_.count(event::withdrawn);
    if (reading.error) co_return note_failure(reading);
    take(got.tag(), got.source(), got.bytes(), event::received_probed);
  }

  void take(std::uint64_t tag, const peer& source, std::span<const std::byte> bytes, event way) {
    advance_past(tag, source, bytes.size());
    if (!test::holds(bytes, tag)) throw breach{"message {:#x} arrived damaged", tag};
    stream_.mark(next_ - 1, fate::delivered);
    talk_.count(way);
    talk_.count(event::delivered);
    if (bytes.empty()) talk_.count(event::delivered_empty);
    if (bytes.size() > 2 * test::mib) talk_.count(event::delivered_mebibytes);
  }

  void advance_past(std::uint64_t tag, const peer& source, std::size_t size) {
    const auto number = static_cast<std::uint32_t>(tag);
    if (tag != tags_.of(number) || source != from_peer_) {
      throw breach{"message {:#x} strayed into stream {:#x}", tag, tags_.stream};
    }
    if (number < next_) throw breach{"message {:#x} came again, or out of order", tag};
    if (size != size_for(tag)) throw breach{"message {:#x} has the wrong size, {}", tag, size};
    miss_up_to(number);
    ++next_;
    errors_in_a_row_ = 0;
  }

  void miss_up_to(std::uint32_t end) {
    for (; next_ < end; ++next_) {
      const std::size_t size = size_for(tags_.of(next_));
      const bool waited_at_sender = size > peer::eager_bytes && next_ >= stream_.flushed();
      // A window that is too small to fetch a copy into refuses it when it closes.
      const bool refused = talk_.book.closing && stream_.has(next_, fate::copied) &&
                           from_peer_.engine_options().channel_window_bytes <= peer::try_send_bytes;
      if (!waited_at_sender || !(refused || talk_.other_was_killed()))
        stream_.mark(next_, fate::missed);
    }
  }

  void note_failure(const attempt& failed) {
    if (failed.aborted()) return talk_.count(event::receive_aborted);
    talk_.expect_ending(failed);
    ending_ = failed.error;
    ++errors_in_a_row_;
  }

  conversation& talk_;
  dice& random_;
  stream_ledger& stream_;
  stream_tags tags_;
  peer from_peer_;
  receiver from_any_;
  std::uint32_t next_ = 0;
  std::error_code ending_;
  int errors_in_a_row_ = 0;
};

}  // namespace

task receive_messages(conversation& talk, std::size_t lane) {
  stream_reader reader{talk, lane};
  co_await reader.run();
}

}  // namespace weft::soak
