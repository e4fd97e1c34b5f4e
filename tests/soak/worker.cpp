#include "worker.hpp"

#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <string>
#include <vector>

#include <asio/io_context.hpp>
#include <asio/multiple_exceptions.hpp>

#include "breach.hpp"
#include "conversation.hpp"

namespace weft::soak {
namespace {

using namespace std::chrono_literals;

// Low caps, which the warm-up reaches, so that later growth is a leak and not a new high-water
// mark.
options options_for(life self, std::uint64_t seed) {
  options chosen;
  chosen.wait = wait_mode::sleep;
  chosen.peer_timeout = 4s;
  chosen.eager_pool_bytes = 1 << 20;
  chosen.max_pool_bytes = 8 << 20;
  chosen.idle_regions = 4;
  // Another run may take over a port that a killed worker had.
  chosen.secret = fmt::format("soak {}", getppid());

  dice random{seed};
  chosen.faults.seed = random.roll();
  if (seat_of(self) % 2 == 0) chosen.faults.reset = 0.002;
  if (seat_of(self) < resident_count) return chosen;
  if (random.one_in(2)) chosen.channel_window_bytes = 64 << 10;
  if (seat_of(self) == resident_count + 1 || random.one_in(4)) {
    chosen.faults.loss = chosen.faults.duplication = 0.01;
    chosen.faults.reordering = chosen.faults.corruption = 0.01;
  }
  return chosen;
}

class worker {
 public:
  worker(board& shared, life self, engine& local, std::uint64_t seed)
      : home_{shared, self, local, dice{seed}},
        place_{shared.seats[seat_of(self)]},
        loops_{local.get_executor()},
        conversations_{local.get_executor()} {}

  task run() {
    for (const carrier by : carriers) {
      const std::string_view where = by == carrier::shm ? "" : "127.0.0.1:0";
      ports_.push_back(home_.local.listen(fmt::format("{}://{}", name_of(by), where)));
      home_.shared.publish(home_.self, by, ports_.back().address());
    }
    place_.listening = home_.self;
    for (const carrier by : carriers) {
      loops_.spawn(keep_accepting(by));
      loops_.spawn(keep_dialling(by));
      if (seat_of(home_.self) == 0) conversations_.spawn(dial_for_good(by));
    }

    while (home_.shared.now != phase::finish) {
      report_idleness();
      co_await sleep_for(20ms);
    }
    for (listener& port : ports_) port.close();
    co_await loops_.join();
    co_await conversations_.join();
  }

 private:
  void report_idleness() {
    const std::size_t lasting = seat_of(home_.self) < resident_count ? carriers.size() : 0;
    const bool idle = home_.shared.now == phase::lull && dialled_ == 0 &&
                      conversations_.running() == lasting &&
                      home_.local.counters().peers == lasting;
    if (idle) {
      static_cast<void>(malloc_trim(0));  // What the allocator keeps for later is not in use.
      const struct mallinfo2 heap = mallinfo2();  // NOLINT(concurrency-mt-unsafe): one thread
      place_.heap_bytes = heap.uordblks + heap.hblkhd - home_.local.counters().pool_bytes;
    }
    place_.idle = idle;
  }

  task keep_accepting(carrier by) {
    const listener& port = ports_.at(static_cast<std::size_t>(by));
    while (home_.shared.now != phase::finish) {
      attempt accepting{home_.local.get_executor(), "an accept"};
      accepting.allow_any_time();
      if (home_.random.one_in(4)) accepting.cancel_soon(home_.random);
      peer accepted = co_await port.async_accept(accepting.token());
      if (!accepting.error) {
        conversations_.spawn(greet(by, std::move(accepted)));
      } else if (!accepting.aborted() && home_.shared.now != phase::finish) {
        throw breach{"an accept failed: {}", accepting.error.message()};
      }
    }
  }

  task greet(carrier by, peer accepted) {
    invitation agreed;
    attempt hearing{home_.local.get_executor(), "the receive of an invitation"};
    co_await accepted.async_receive(0, asio::buffer(&agreed, sizeof agreed), hearing.token());
    hearing.allow_any_time();
    // Only the dialler knows whether it gave up, so it is the one to judge a failure.
    if (hearing.error || agreed.acceptor != home_.self) co_return;
    const seat& theirs = home_.shared.seats[seat_of(agreed.dialler)];
    if (theirs.ledgers.at(agreed.ledger_index).id != agreed.ledger_id) co_return;
    conversation talk{home_, by, agreed};
    co_await talk.run(std::move(accepted));
  }

  task keep_dialling(carrier by) {
    while (home_.shared.now != phase::finish) {
      if (home_.shared.now == phase::traffic) {
        const std::size_t other = seat_of(home_.self + 1 + home_.random.below(seat_count - 1));
        ++dialled_;
        co_await dial(by, home_.shared.seats[other].occupant, false);
        --dialled_;
      }
      co_await sleep_for(home_.random.up_to(50ms));
    }
  }

  task dial_for_good(carrier by) {
    const seat& other = home_.shared.seats[1];
    while (other.listening == 0) co_await sleep_for(10ms);
    co_await dial(by, other.occupant, true);
  }

  task dial(carrier by, life other, bool lasting) {
    const std::optional<std::string> address = home_.shared.address_of(other, by);
    if (!address) co_return;
    const std::optional<std::size_t> index = home_.shared.open_ledger(home_.self);
    if (!index) co_return;
    const invitation agreed{home_.self, other, *index, place_.ledgers.at(*index).id,
                            lasting ? 1U : 0U};
    conversation talk{home_, by, agreed};

    attempt connecting = talk.begin("a connect");
    if (!lasting && home_.random.one_in(3)) connecting.cancel_soon(home_.random);
    peer connected = co_await home_.local.async_connect(*address, connecting.token());
    connecting.allow_any_time();
    if (connecting.aborted()) co_return talk.count(event::connect_aborted);
    if (talk.other_was_killed()) co_return;
    if (connecting.error) co_return talk.expect_ending(connecting);
    talk.count(event::connected);

    attempt inviting = talk.begin("an invitation");
    co_await connected.async_send(0, asio::buffer(&agreed, sizeof agreed), inviting.token());
    inviting.allow_any_time();
    if (inviting.error) co_return talk.expect_ending(inviting);
    co_await talk.run(std::move(connected));
  }

  host home_;
  seat& place_;
  std::vector<listener> ports_;
  task_group loops_;
  task_group conversations_;  // Those that it accepted, and the lasting ones.
  std::size_t dialled_ = 0;   // The others.
};

// It must return by itself, once every peer has closed.
void run_to_the_end(asio::io_context& io) try {
  io.run();
} catch (const asio::multiple_exceptions& several) {
  std::rethrow_exception(several.first_exception());
}

}  // namespace

void work(board& shared, life self, std::uint64_t seed) {
  std::deque<std::string> last_words;
  options chosen = options_for(self, seed);
  chosen.log = [&last_words](std::string_view line) {
    last_words.emplace_back(line);
    if (last_words.size() > 12) last_words.pop_front();
  };

  asio::io_context io{1};
  engine local{io.get_executor(), chosen};
  worker one{shared, self, local, seed};
  task_group all{io.get_executor()};
  try {
    shared.make_resident();
    all.spawn(one.run());
    run_to_the_end(io);
  } catch (const std::exception& failure) {
    if (shared.failed.exchange(true)) pause();  // The supervisor is about to end all.
    for (const std::string& line : last_words) fmt::print(stderr, "life {}: {}\n", self, line);
    fmt::print(stderr, "life {}: FAILED: {}\n", self, failure.what());
    std::_Exit(1);
  }
  std::_Exit(0);
}

}  // namespace weft::soak
