#include <deque>
#include <random>

#include <doctest/doctest.h>

#include "credit/receive_window.hpp"
#include "credit/send_window.hpp"

namespace weft::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t mebibyte = 1 << 20;

// Both ends of one channel, with nothing between them.
struct channel_ends {
  channel_ends(budget& funds, std::size_t limit) : receiver{funds, limit} {
    REQUIRE(receiver.open(base_window_bytes));
  }

  void exchange_news() {
    if (const std::size_t needs = sender.poll_request()) receiver.starve(needs);
    if (!receiver.has_news() && !receiver.starves()) return;
    if (const auto news = receiver.poll_news())
      sender.on_credit(news->credit, news->backed_up, now);
  }
  // A message that is stored. False if it has to wait.
  bool send(std::size_t size) {
    const std::size_t cost = cost_of(size);
    if (cost > sender.credit()) sender.lack(cost, now);
    exchange_news();
    if (cost > sender.credit()) return false;
    sender.spend(cost);
    REQUIRE(receiver.covers(cost));
    receiver.spend(cost);
    receiver.hold(cost);
    unread.push_back(cost);
    return true;
  }
  void read() {
    receiver.release(unread.front());
    unread.pop_front();
    exchange_news();
  }
  void flood() {
    while (send(peer::eager_bytes)) {
    }
  }

  send_window sender{base_window_bytes};
  receive_window receiver;
  std::deque<std::size_t> unread;
  transport::instant now{1h};
};

TEST_CASE("unread messages fill the window and no more, and reading them lets the sender go on") {
  budget funds{64 * mebibyte};
  channel_ends ends{funds, mebibyte};
  ends.flood();
  CHECK(ends.receiver.unread() <= mebibyte);
  CHECK(ends.receiver.unread() > mebibyte - (2 * cost_of(peer::eager_bytes)));
  CHECK(ends.sender.backed_up());

  ends.now += 5ms;
  while (!ends.unread.empty()) ends.read();
  CHECK_FALSE(ends.sender.backed_up());
  CHECK(ends.sender.stalled() == 5ms);
  CHECK(ends.send(peer::eager_bytes));
}

TEST_CASE("a flood leaves half of the budget to newcomers") {
  budget funds{mebibyte};
  channel_ends flooded{funds, 32 * mebibyte};
  flooded.flood();
  CHECK(funds.promised() <= (mebibyte / 2) + base_window_bytes);
  CHECK(funds.shortage() > 0);
  channel_ends newcomer{funds, 32 * mebibyte};
  CHECK(newcomer.send(peer::eager_bytes));
}

TEST_CASE("credit that lies idle for a tick goes back to the budget") {
  budget funds{64 * mebibyte};
  channel_ends ends{funds, 32 * mebibyte};
  for (int left = 1000; left > 0; --left) {
    REQUIRE(ends.send(peer::eager_bytes));
    ends.read();
  }
  CHECK(funds.promised() > mebibyte);
  CHECK(ends.sender.on_tick(ends.now, false) == 0);
  ends.receiver.take_back(ends.sender.on_tick(ends.now, false));
  CHECK(ends.sender.credit() == base_window_bytes);
  CHECK(funds.promised() == base_window_bytes);
}

TEST_CASE("a sender asks for the same credit only once") {
  send_window window{0};
  for (const std::size_t expected : {500U, 0U}) {
    window.lack(500, {});
    CHECK(window.poll_request() == expected);
  }
  window.on_credit(100, false, {});
  window.lack(500, {});
  CHECK(window.poll_request() == 500);
}

TEST_CASE("a peer's budget makes room in its engine's, as far as that can reclaim any") {
  budget whole{1000};
  budget of_peer{800, &whole};
  whole.reserve(900);
  int left = 2;
  whole.reclaim = [&] { return left-- > 0 && (whole.release(200), true); };
  CHECK(of_peer.make_room(300));
  CHECK(whole.promised() == 700);
  CHECK_FALSE(of_peer.make_room(600));
}

TEST_CASE("every byte of credit is backed by the budget, and all comes back") {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    std::minstd_rand random{seed};
    budget funds{mebibyte};
    {
      std::deque<channel_ends> channels;
      for (int left = 4; left > 0; --left) channels.emplace_back(funds, mebibyte / 4);
      for (int step = 0; step < 2000; ++step) {
        channel_ends& ends = channels[random() % channels.size()];
        if (random() % 5 < 2 && !ends.unread.empty()) {
          ends.read();
        } else {
          const bool sent = ends.send(random() % peer::eager_bytes);
          REQUIRE((sent || !ends.unread.empty()));
        }
        std::size_t promised = 0;
        for (const channel_ends& each : channels)
          promised += each.sender.credit() + each.receiver.unread();
        REQUIRE(promised <= funds.promised());
        REQUIRE(funds.promised() <= mebibyte);
      }
    }
    CHECK(funds.promised() == 0);
  }
}

}  // namespace
}  // namespace weft::detail
