#include "peers/closing.hpp"

#include <array>
#include <deque>
#include <random>

#include <doctest/doctest.h>

namespace weft::detail {
namespace {

using frame = closing::frame;
using load = closing::load;

TEST_CASE("an open connection sends nothing, and a fin out of the blue is a violation") {
  closing state;
  CHECK(state.poll(load::nothing) == frame::none);
  CHECK_FALSE(state.on_fin());
  CHECK(state.close());
  CHECK_FALSE(state.on_fin());  // The peer cannot have heard yet.
}

TEST_CASE("the notice waits for requests, the fin for everything, and each goes once") {
  closing state;
  CHECK(state.close());
  CHECK_FALSE(state.close());
  CHECK(state.poll(load::requests) == frame::none);
  CHECK(state.poll(load::messages) == frame::closing);
  CHECK(state.poll(load::messages) == frame::none);
  CHECK(state.poll(load::nothing) == frame::fin);
  CHECK(state.poll(load::nothing) == frame::none);
  CHECK_FALSE(state.agreed());
  CHECK(state.on_fin());
  CHECK(state.agreed());
}

TEST_CASE("a side that has answered with its fin still gives notice if it closes") {
  closing state;
  state.on_closing();
  CHECK(state.poll(load::nothing) == frame::fin);
  CHECK_FALSE(state.closed_here());
  CHECK(state.close());
  CHECK(state.poll(load::nothing) == frame::closing);
  CHECK(state.poll(load::nothing) == frame::none);
}

struct closing_side {
  void send(closing_side& to) {
    const frame next = state.poll(left);
    if (next == frame::none) return;
    if (next == frame::fin) REQUIRE(left == load::nothing);
    to.arriving.push_back(next);
  }
  void receive() {
    if (arriving.empty()) return;
    if (arriving.front() == frame::closing) state.on_closing();
    if (arriving.front() == frame::fin) REQUIRE(state.on_fin());
    arriving.pop_front();
  }

  closing state;
  load left = load::requests;
  std::deque<frame> arriving;
};

TEST_CASE("however their steps interleave, two sides agree once either has closed") {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    std::minstd_rand random{seed + 1};
    std::array<closing_side, 2> sides;
    for (int step = 0; step < 20; ++step) {
      const std::size_t chosen = random() % 2;
      closing_side& side = sides.at(chosen);
      const auto move = random() % 8;
      if (move == 0) side.state.close();
      if (move == 1) side.left = side.left == load::requests ? load::messages : load::nothing;
      move % 2 == 0 ? side.send(sides.at(1 - chosen)) : side.receive();
    }
    const bool closed = sides[0].state.closed_here() || sides[1].state.closed_here();
    for (std::size_t step = 0; step < 12; ++step) {
      closing_side& side = sides.at(step % 2);
      side.left = load::nothing;
      side.receive();
      side.send(sides.at(1 - (step % 2)));
    }
    REQUIRE(sides[0].state.agreed() == closed);
    REQUIRE(sides[1].state.agreed() == closed);
  }
}

}  // namespace
}  // namespace weft::detail
