#include "accessing.hpp"

#include <memory>

namespace weft::sweep {
namespace {

// The first half of the region is read, and the second written.
constexpr std::size_t half_region = 200 * kib;
constexpr std::uint64_t read_seed = 7001;
constexpr std::uint64_t first_write_seed = 7002;

// One stretch that is gathered into packets, and one that can be written directly.
std::array<extent, 2> stretches_from(std::uint64_t offset) {
  return {{{offset, 2 * kib}, {offset + (2 * kib), half_region - (2 * kib)}}};
}

void read_lent(scene& at, client& borrower) {
  const std::span space = at.space(half_region);
  at.run.begin("read", &borrower, {}, [&borrower, space](attempt& read) {
    const auto remote = stretches_from(0);
    const auto then = [space](std::error_code error) {
      if (error || test::holds(space, read_seed)) return;
      breach(ending::wrong_result, "a read succeeded with wrong bytes");
    };
    const exposed call;
    borrower.dialled.async_read(borrower.loan.handle(), std::span<const extent>{remote},
                                asio::buffer(space.data(), space.size()), read.handler(then));
  });
}

void write_lent(scene& at, client& borrower) {
  const std::span<const std::byte> target = borrower.lent.bytes().last(half_region);
  const auto latest_seed = std::make_shared<std::uint64_t>(first_write_seed);
  at.run.begin("write", &borrower, {}, [&at, &borrower, target, latest_seed](attempt& write) {
    const std::uint64_t seed = ++*latest_seed;
    const std::span data = at.space(half_region);
    test::fill(data, seed);
    const auto remote = stretches_from(half_region);
    const auto then = [&write, target, seed](std::error_code error) {
      const bool in_place = test::holds(target, seed);
      if (!error && !in_place) breach(ending::wrong_result, "a write succeeded with wrong bytes");
      if (write.was_void() && in_place) breach(ending::wrong_result, "a void write took effect");
    };
    const exposed call;
    borrower.dialled.async_write(borrower.loan.handle(), std::span<const extent>{remote},
                                 asio::buffer(data.data(), data.size()), notification{notice_tag},
                                 write.handler(then));
  });
  at.run.begin("notification", &borrower, {}, [&borrower, target, latest_seed](attempt& notice) {
    const auto then = [target, &seed = *latest_seed](std::error_code error, const message& got) {
      if (error || (got.size() == 0 && test::holds(target, seed))) return;
      breach(ending::wrong_result, "a notification came without its write's bytes");
    };
    const exposed call;
    borrower.accepted.async_receive(notice_tag, notice.handler(then));
  });
}

}  // namespace

void lend_and_access(scene& at, client& borrower) {
  if (borrower.number == 0) {
    at.run.insist("allocate", [&] { borrower.lent = at.server->allocate(2 * half_region); });
  } else {
    const std::span own = at.space(2 * half_region);
    at.run.insist("register_memory", [&] { borrower.lent = at.server->register_memory(own); });
  }
  test::fill(borrower.lent.bytes().first(half_region), read_seed);
  at.run.insist(
      "grant", [&] { borrower.loan = borrower.lent.grant(borrower.accepted, access::read_write); });
  read_lent(at, borrower);
  write_lent(at, borrower);
}

void revoke_loan(scene& at, client& borrower) {
  if (borrower.lent.size() == 0) return;
  at.run.begin("revoke", nullptr, {}, [&borrower](attempt& revoke) {
    const exposed call;
    borrower.loan.async_revoke(revoke.handler());
  });
}

// A release that fails has still emptied the region, and is then as good as destroying it.
void release_region(scene& at, client& borrower) {
  if (borrower.lent.size() == 0) return;
  at.run.begin("release", nullptr, {}, [&borrower](attempt& release) {
    if (borrower.lent.size() == 0) {
      release.of->running = false;
      release.of->finished = true;
      return;
    }
    const exposed call;
    borrower.lent.async_release(release.handler());
  });
}

}  // namespace weft::sweep
