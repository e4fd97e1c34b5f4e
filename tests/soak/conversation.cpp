#include "conversation.hpp"

#include <utility>

#include "breach.hpp"
#include "traffic.hpp"

namespace weft::soak {

using namespace std::chrono_literals;

conversation::conversation(host& owner, carrier transport, const invitation& agreed)
    : home{owner},
      book{owner.shared.seats[seat_of(agreed.dialler)].ledgers.at(agreed.ledger_index)},
      mine{agreed.dialler == owner.self ? book.dialler : book.acceptor},
      theirs{agreed.dialler == owner.self ? book.acceptor : book.dialler},
      by_{transport},
      other_life_{agreed.dialler == owner.self ? agreed.acceptor : agreed.dialler},
      lasting_{agreed.lasting != 0} {
  mine.holder = owner.self;
}

task conversation::run(peer connected) {
  other = std::move(connected);
  const region lent = home.local.allocate(lent_bytes);
  const grant granted = lend(*this, lent);

  remote_handle borrowed;
  attempt trade = begin("trading handles");
  co_await other.async_send(0, asio::buffer(granted.handle().bytes), trade.token());
  if (!trade.error) co_await other.async_receive(0, asio::buffer(borrowed.bytes), trade.token());
  if (trade.error) co_return expect_ending(trade);
  trade.allow_any_time();

  task_group traffic{other.get_executor()};
  for (std::size_t lane = 0; lane < channels.size(); ++lane) {
    for (int each = 0; each < senders_per_channel; ++each)
      traffic.spawn(send_messages(*this, lane));
    traffic.spawn(receive_messages(*this, lane));
  }
  traffic.spawn(access_memory(*this, borrowed));
  traffic.spawn(serve_calls(*this));
  traffic.spawn(make_calls(*this));
  traffic.spawn(close_in_time());
  co_await await_end();

  attempt rest_of_it = begin("the traffic after the end");
  co_await traffic.join();
  co_await granted.async_revoke(rest_of_it.token());
  if (rest_of_it.error) throw breach{"revoking failed: {}", rest_of_it.error.message()};
}

task conversation::close_in_time() {
  const auto deadline = std::chrono::steady_clock::now() + home.random.up_to(2s);
  const auto due = [&] {
    if (lasting_) return home.shared.now == phase::finish;
    return home.shared.now != phase::traffic || std::chrono::steady_clock::now() > deadline;
  };
  while (!ended_ && !due()) co_await sleep_for(20ms);
  if (ended_) co_return;
  book.closing = true;
  attempt closing = begin("a close");
  co_await other.async_close(closing.token());
  if (closing.error) expect_ending(closing);
}

task conversation::await_end() {
  attempt waiting = begin("the wait for the end");
  if (lasting_) waiting.allow_any_time();
  co_await other.async_wait_closed(waiting.token());
  ended_ = true;
  if (waiting.error) expect_ending(waiting);
  count(waiting.error ? event::peer_lost : event::closed);

  const peer_counters totals = other.counters();
  count(event::resumed, totals.resumes);
  count(event::retransmitted, totals.retransmits);
  if (totals.stalled_for_credit > 0ns) count(event::stalled_for_credit);
}

attempt conversation::begin(std::string_view operation) const {
  return {home.local.get_executor(), fmt::format("{} on {} connection {}, with life {},", operation,
                                                 name_of(by_), book.id.load(), other_life_)};
}

attempt conversation::begin(std::string_view operation, std::uint64_t cancel_one_in) const {
  attempt begun = begin(operation);
  if (home.random.one_in(cancel_one_in)) begun.cancel_soon(home.random);
  return begun;
}

void conversation::expect_ending(const attempt& failed) const {
  const std::error_code error = failed.error;
  if (error == errc::peer_lost && other_was_killed()) return;
  if ((error == asio::error::eof || error == errc::closed) && book.closing) return;
  throw breach{"{} failed without cause: {}", failed.description(), error.message()};
}

task conversation::rest() const {
  const auto until = std::chrono::steady_clock::now() + home.random.up_to(400ms);
  while (!ended_ && (home.shared.now == phase::lull || std::chrono::steady_clock::now() < until)) {
    co_await sleep_for(home.random.up_to(100ms));
  }
}

}  // namespace weft::soak
