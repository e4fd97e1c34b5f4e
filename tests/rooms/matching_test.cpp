// The messages room alone: a test hands it frames, and looks at what its receives have got.
#include <array>
#include <deque>
#include <list>
#include <random>

#include <doctest/doctest.h>

#include <weft/batch.hpp>
#include <weft/transport/loop_session.hpp>

#include "messages/matcher.hpp"

namespace weft::detail {
namespace {

// One peer's receiving parts.
struct source final : frame_handler {
  source(runtime& engine, matcher& matching)
      : due{engine.due},
        carrier{engine.env},
        held{engine, nullptr},
        writer{carrier, due},
        receiver{engine, matching, funds, writer, transfers, held},
        reader{engine, matching.readers, writer, receiver, *this} {
    held.holders = 1;  // So that no engine is ever told of it.
    REQUIRE(receiver.lane(0).window.open(most_credit));
  }
  verdict on_frame(frame_type /*type*/, std::span<const std::byte>& /*body*/,
                   unmatched /*policy*/) override {
    return verdict::violation;
  }

  // A message whose eight bytes are `number`.
  verdict arrive(std::uint64_t tag, std::uint64_t number, unmatched policy = unmatched::store) {
    const auto packet =
        serial::encoded(frame_type::message, message_frame{0, sizeof number, tag}, number);
    std::span<const std::byte> rest = packet;
    return receiver.on_message(message_at(rest).value(), rest, policy);
  }

  static constexpr std::size_t most_credit = base_window_bytes;
  transport::wakeup due;
  transport::loop_session carrier;
  lease held;
  budget funds{1U << 30U};
  frame_writer writer;
  transfer_receiver transfers{writer};
  message_receiver receiver;
  message_reader reader;
};

struct number_receive {
  number_receive(lease& on, match wanted) : operation{handle{lease_ptr{on}}, wanted} {
    operation.bytes = list_of(space);
  }

  std::uint64_t got = 0;
  const part space = std::as_writable_bytes(std::span{&got, 1});
  unqueued<buffer_receive> operation;
};

struct room {
  room(const room&) = delete;
  room& operator=(const room&) = delete;
  room() = default;
  ~room() {
    for (number_receive& each : receives) static_cast<void>(matching.withdraw(each.operation));
  }

  // For any peer if `from` is null.
  number_receive& post(source* from, match wanted) {
    number_receive& made = receives.emplace_back(peers[0].held, wanted);
    matching.start(made.operation, from != nullptr ? &from->reader : nullptr);
    return made;
  }

  runtime engine{options{}, transport::random_source{1}};
  matcher matching{engine};
  std::array<source, 2> peers{source{engine, matching}, source{engine, matching}};
  source& first = peers[0];
  source& second = peers[1];
  std::deque<number_receive> receives;
};

TEST_CASE_FIXTURE(room,
                  "the oldest receive wins, whether exact or masked, for one peer or for any") {
  const number_receive& other_peer = post(&second, any_tag);
  const number_receive& other_tag = post(&first, 0x35);
  const std::array in_order{&post(nullptr, {0x30, 0xf0}), &post(&first, 0x34), &post(nullptr, 0x34),
                            &post(&first, any_tag)};
  for (std::uint64_t number = 1; const number_receive* each : in_order) {
    REQUIRE(first.arrive(0x34, number) == verdict::taken);
    CHECK(each->got == number++);
  }
  CHECK_FALSE(other_peer.operation.done);
  CHECK_FALSE(other_tag.operation.done);
}

TEST_CASE_FIXTURE(room, "a message that nobody wants is left in its packet, or else stored") {
  CHECK(first.arrive(1, 7, unmatched::leave) == verdict::left);
  CHECK(first.receiver.unread_bytes() == 0);
  CHECK(first.arrive(1, 7) == verdict::taken);
  CHECK(first.receiver.unread_bytes() > 0);
  CHECK(post(nullptr, 1).got == 7);
  CHECK(first.receiver.unread_bytes() == 0);
}

TEST_CASE_FIXTURE(room, "once a peer has ended, its messages stay and only its own receives fail") {
  const number_receive& bound = post(&first, 2);
  const number_receive& for_any = post(nullptr, 2);
  first.arrive(1, 7);
  first.receiver.finish(end_of_file());
  CHECK(bound.operation.error == end_of_file());
  CHECK_FALSE(for_any.operation.done);
  CHECK(post(&first, 1).got == 7);
  CHECK(post(&first, 1).operation.error == end_of_file());
}

// What the room must do, with no index.
struct plain_matcher {
  struct entry {
    const source* from;
    match wanted;
    std::uint64_t number;
    number_receive* receive;
  };
  static bool fit(const entry& receive, const entry& message) {
    return (receive.from == nullptr || receive.from == message.from) &&
           receive.wanted.accepts(message.wanted.tag);
  }

  void on_receive(const entry& receive) {
    const auto found =
        std::ranges::find_if(messages, [&](const entry& each) { return fit(receive, each); });
    REQUIRE(receive.receive->got == (found != messages.end() ? found->number : 0));
    found != messages.end() ? static_cast<void>(messages.erase(found))
                            : receives.push_back(receive);
  }
  void on_message(const entry& message) {
    const auto found =
        std::ranges::find_if(receives, [&](const entry& each) { return fit(each, message); });
    if (found == receives.end()) return messages.push_back(message);
    REQUIRE(found->receive->got == message.number);
    receives.erase(found);
  }

  std::list<entry> receives;
  std::list<entry> messages;
};

TEST_CASE("the indexes find what a search in order would, with few masks or too many") {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    std::minstd_rand random{seed};
    const std::uint64_t masks = seed % 3 == 0 ? 3 * posted_receives::most_masks : 3;
    room tested;
    plain_matcher model;
    for (std::uint64_t number = 1; number <= 8000; ++number) {
      source* from = &tested.peers.at(random() % 2);
      const std::uint64_t tag = random() % 1024;
      // Each kind piles up in turn.
      if (random() % 10 < ((number / 2000) % 2 == seed % 2 ? 8 : 2)) {
        REQUIRE(from->arrive(tag, number) == verdict::taken);
        model.on_message({from, tag, number, nullptr});
      } else if (random() % 20 == 0 && !model.receives.empty()) {
        REQUIRE(tested.matching.withdraw(model.receives.front().receive->operation));
        model.receives.pop_front();
      } else {
        const match wanted{tag, match::every_bit - (random() % masks)};
        if (random() % 2 == 0) from = nullptr;
        model.on_receive({from, wanted, 0, &tested.post(from, wanted)});
      }
    }
  }
}

}  // namespace
}  // namespace weft::detail
