#include "party.hpp"

#include <stdexcept>

#include "support/pattern.hpp"

namespace weft::test {
namespace {

const std::error_code cancelled = asio::error::operation_aborted;

// Each lost message is an error in its place, and messages that arrived may follow.
constexpr int most_gaps = 80;

std::size_t random_size(stage& on) {
  constexpr std::array<std::size_t, 8> most{1, 100, 100, 1500, 3000, 17 * kib, 40 * kib, 140 * kib};
  return on.below(on.one_in(60) ? 700 * kib : most.at(on.below(most.size())));
}

}  // namespace

void require(bool condition, const char* rule) {
  if (!condition) throw std::logic_error{rule};
}

void party::send_batch(std::size_t stream) {
  struct batch {
    std::deque<bytes> data;
    std::vector<outgoing> messages;
    std::vector<sent_message*> records;
  };
  const auto sent = std::make_shared<batch>();
  for (auto left = 1 + on_.below(4); left > 0; --left) {
    const std::uint64_t tag = (stream << 32U) | sent_.at(stream).size();
    sent_message& record = sent_.at(stream).emplace_back(
        random_size(on_), std::make_error_code(std::errc::operation_in_progress));
    sent->messages.push_back(
        {tag, asio::buffer(sent->data.emplace_back(pattern(record.size, tag)))});
    sent->records.push_back(&record);
  }
  ++on_.open_operations;
  const auto on_sent = [this, sent](std::error_code error, std::size_t count) {
    --on_.open_operations;
    require(!error == (count == sent->records.size()), "a batch's count contradicts its error");
    for (std::size_t index = 0; sent_message* each : sent->records)
      each->result = index++ < count ? std::error_code{} : error;
    for (bytes& each : sent->data) std::ranges::fill(each, std::byte{0xdd});
    on_.reached.send_batches_cut += error && count > 0 ? 1U : 0U;
  };
  handle.channel(stream / 2).async_send_all(sent->messages, timeout(on_.time_limit(), on_sent));
}

void party::send_one() {
  if (home.frozen) return;
  const std::size_t stream = on_.below(streams);
  if (on_.one_in(8)) return send_batch(stream);
  const std::uint64_t tag = (stream << 32U) | sent_.at(stream).size();
  sent_message& record = sent_.at(stream).emplace_back();
  record.size = random_size(on_);
  const auto data = std::make_shared<bytes>(pattern(record.size, tag));
  const peer to = handle.channel(stream / 2);

  if (on_.one_in(4) && to.try_send(tag, asio::buffer(*data), record.result)) {
    record.copied = record.size > peer::eager_bytes;
    on_.reached.copied_sends += record.size > detail::largest_eager_bytes ? 1U : 0U;
    return;
  }
  record.result = std::make_error_code(std::errc::operation_in_progress);
  const std::size_t cut = on_.one_in(3) ? on_.below(record.size + 1) : 0;
  const std::array<asio::const_buffer, 2> parts{asio::buffer(*data, cut),
                                                asio::buffer(*data) + cut};
  ++on_.open_operations;
  to.async_send(tag, parts, timeout(on_.time_limit(), [this, &record, data](std::error_code error) {
                  --on_.open_operations;
                  record.result = error;
                  std::ranges::fill(*data, std::byte{0xdd});  // Whoever still reads it will show.
                  on_.reached.aborted_sends += error == cancelled ? 1U : 0U;
                  on_.reached.sends_failed_by_close += error == asio::error::eof ? 1U : 0U;
                }));
  if (!on_.one_in(10)) return;
  ++on_.open_operations;
  to.async_flush(timeout(on_.time_limit(), [this](std::error_code) { --on_.open_operations; }));
}

void party::borrow() {
  if (home.frozen || other->home.frozen) return;
  struct loan {
    region memory;
    grant lent;
    bytes local;
    bool taken_back = false;
  };
  constexpr std::uint64_t lent_pattern = 1;
  constexpr std::uint64_t written_pattern = 2;
  constexpr std::uint64_t later_pattern = 3;
  const bool reads = on_.one_in(2);
  const std::size_t size = random_size(on_);
  const auto made = std::make_shared<loan>();
  made->memory = other->home.allocate(size);
  made->lent = made->memory.grant(other->handle, access::read_write);
  made->local = pattern(size, written_pattern);
  fill(made->memory.bytes(), lent_pattern);

  const auto done = [this, made, reads](std::error_code error) {
    --on_.open_operations;
    on_.reached.accesses_done += error ? 0U : 1U;
    on_.reached.accesses_revoked += error == errc::revoked ? 1U : 0U;
    require(error || !reads || holds(made->local, lent_pattern), "a read got the wrong bytes");
    require(!made->taken_back || holds(made->memory.bytes(), later_pattern),
            "a write outlasted its grant");
    require(made->taken_back || reads || error || holds(made->memory.bytes(), written_pattern),
            "a write was not in place");
    require(made->taken_back || error != cancelled || home.frozen ||
                holds(made->memory.bytes(), lent_pattern),
            "an aborted write wrote");
  };
  const std::uint64_t cut = on_.below(size + 1);
  const extents remote{{0, cut}, {cut, size - cut}};
  ++on_.open_operations;
  reads ? handle.async_read(made->lent.handle(), remote, asio::buffer(made->local),
                            timeout(on_.time_limit(), done))
        : handle.async_write(made->lent.handle(), remote, asio::buffer(made->local),
                             timeout(on_.time_limit(), done));

  const auto take_back = [made](std::error_code error) {
    made->taken_back = !error;
    if (!error) fill(made->memory.bytes(), later_pattern);
  };
  on_.sim.after(on_.below(200) * 1us, [this, made, take_back, awaits = !reads || on_.one_in(2)] {
    if (other->home.frozen) return;
    if (awaits) return made->lent.async_revoke(take_back);
    made->lent = {};
    take_back({});
  });
}

void party::close() {
  if (home.frozen) return;
  ++on_.open_operations;
  handle.async_close([this](std::error_code error) {
    --on_.open_operations;
    close_result_ = error;
  });
}

party::sent_message& party::take(std::uint64_t tag) {
  const std::size_t stream = tag >> 32U;
  const std::uint64_t number = tag & 0xffff'ffff;
  require(number >= next_expected_.at(stream), "a message came twice, or out of order");
  next_expected_.at(stream) = number + 1;
  return other->sent_.at(stream).at(number);
}

void party::on_message(std::uint64_t tag, std::size_t size, std::span<const std::byte> data) {
  sent_message& record = take(tag);
  require(size == record.size && holds(data.first(size), tag), "a message was not whole");
  record.delivered = true;
  ++on_.reached.delivered;
}

void party::on_discarded(std::uint64_t tag) { take(tag).discarded = true; }

void party::check(bool connection_lost) const {
  bool one_met_a_close = false;
  for (std::size_t stream = 0; stream < streams; ++stream) {
    for (const sent_message& each : sent_.at(stream)) {
      const bool arrived = each.delivered || each.discarded;
      const bool copy_met_a_close = each.copied && !arrived && close_result_;
      // A copy that a close has refused can still be discarded, by whoever had probed it.
      one_met_a_close |= each.result == asio::error::eof || (each.copied && !each.delivered);
      require(home.frozen || !(each.delivered && each.result == cancelled),
              "an aborted send was delivered");
      if (connection_lost) continue;
      require(each.result || arrived || copy_met_a_close, "a message was lost");
      require(!each.result || !each.delivered, "a failed send was delivered");
      require(!each.result || each.result == cancelled || each.result == errc::closed ||
                  each.result == asio::error::eof,
              "a send failed, though its peer lived");
    }
  }
  if (connection_lost || !close_result_) return;
  // No protocol can make sure of the last acknowledgement, and without it the outcome is unknown.
  require(close_result_ == asio::error::eof || close_result_ == errc::peer_lost,
          "a close failed, though its peer lived");
  require(close_result_ != asio::error::eof || one_met_a_close,
          "a close said that a message was not delivered, though all were");
}

void reader::next() {
  if (home_.frozen) return;
  const auto way = on_.below(5);
  if (way == 0) {
    from_.async_receive(
        wanted_, timeout(on_.time_limit(), [this](std::error_code error, const message& got) {
          on_owned(error, got);
        }));
  } else if (way == 1) {
    from_.async_probe(wanted_,
                      timeout(on_.time_limit(), [this](std::error_code error, arrival claimed) {
                        error ? after(error) : on_probed(std::move(claimed));
                      }));
  } else if (way == 2) {
    receive_batch();
  } else {
    receive_into_buffer();
  }
}

void reader::receive_into_buffer() {
  const auto space = std::make_shared<bytes>(buffer_bytes_);
  const auto on_received = [this, space](std::error_code error, const receipt& got) {
    if (!error) find_(got.source).on_message(got.tag, got.size, *space);
    if (error == errc::message_too_large) buffer_bytes_ = got.size;
    after(error);
  };
  std::error_code error;
  const auto got =
      on_.one_in(3) ? from_.try_receive(wanted_, asio::buffer(*space), error) : std::nullopt;
  if (got || error) return on_received(error, got.value_or(receipt{}));

  const std::size_t cut = on_.one_in(3) ? on_.below(space->size()) : 0;
  const std::array<asio::mutable_buffer, 2> parts{asio::buffer(*space, cut),
                                                  asio::buffer(*space) + cut};
  from_.async_receive(wanted_, parts, timeout(on_.time_limit(), on_received));
}

void reader::receive_batch() {
  const auto spaces = std::make_shared<std::vector<bytes>>(1 + on_.below(4), bytes(buffer_bytes_));
  const auto slots = std::make_shared<std::vector<incoming>>();
  for (bytes& each : *spaces) slots->push_back({wanted_, asio::buffer(each)});
  const auto on_received = [this, spaces, slots](std::error_code error, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) {
      const incoming& got = slots->at(index);
      find_(got.source).on_message(got.tag, got.size, spaces->at(index));
    }
    if (error == errc::message_too_large) buffer_bytes_ = slots->at(count).size;
    on_.reached.receive_batches_cut += error && count > 0 ? 1U : 0U;
    after(error);
  };
  // What a batch has taken is told only when it ends, and one for any peer may never fill.
  on_.patient || on_.one_in(2)
      ? from_.async_receive_some(*slots, timeout(on_.time_limit(), on_received))
      : from_.async_receive_all(*slots, timeout(on_.below(900) * 1us, on_received));
}

void reader::on_probed(arrival claimed) {
  const auto held = std::make_shared<arrival>(std::move(claimed));
  on_.sim.after(on_.below(100) * 1us, [this, held] {
    if (home_.frozen) return;
    const auto fate = on_.below(4);
    if (fate > 1) {
      return held->async_read(
          [this](std::error_code error, const message& got) { on_owned(error, got); });
    }
    if (fate == 1) {
      find_(held->source()).on_discarded(held->tag());
      held->discard();
    }
    *held = {};
    after({});
  });
}

void reader::on_owned(std::error_code error, const message& got) {
  if (!error) find_(got.source()).on_message(got.tag(), got.size(), got.bytes());
  after(error);
}

void reader::after(std::error_code error) {
  on_.reached.aborted_receives += error == cancelled ? 1U : 0U;
  on_.reached.withdrawn_claims += error == errc::withdrawn ? 1U : 0U;
  const bool goes_on = !error || error == cancelled || error == errc::message_too_large ||
                       error == errc::withdrawn || error == errc::closed ||
                       (error == errc::peer_lost && ++losses_ < most_gaps);
  if (!goes_on || home_.core().abandoned) {
    require(error == asio::error::eof || error == errc::peer_lost || home_.frozen,
            ("a receive failed: " + error.message()).c_str());
    ended_ = true;
  } else if (on_.one_in(3)) {
    on_.sim.after(on_.below(200) * 1us, [this] { next(); });
  } else {
    next();
  }
}

}  // namespace weft::test
