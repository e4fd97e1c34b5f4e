#include <csignal>
#include <cstring>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

pending read_all(const peer& from, const remote_handle& granted, std::span<std::byte> space) {
  return read(from, granted, granted.whole(), {{space.data(), space.size()}});
}

pending write_all(const peer& to, const remote_handle& granted, std::span<const std::byte> data,
                  std::optional<notification> notice = {}) {
  return write(to, granted, granted.whole(), {{data.data(), data.size()}}, notice);
}

remote_handle receive_handle(loop& on, const peer& from) {
  remote_handle granted;
  on.finish(receive(from, 0, granted.bytes));
  return granted;
}

TEST_CASE_FIXTURE(two_engines, "thousands of extents move between lists of different shapes") {
  std::mt19937 random{4};
  const region lent = far->allocate(24 * mib);
  fill(lent.bytes(), 1);
  // Cuts `size` bytes into pieces, leaves some out, and shuffles the rest.
  const auto scattered = [&](std::size_t size) {
    std::vector<extent> pieces;
    for (std::size_t at = 0; at < size;) {
      const std::size_t length =
          std::min(random() % (random() % 300 == 0 ? 900 * kib : 6000), size - at);
      if (random() % 5 != 0) pieces.push_back({at, length});
      at += length;
    }
    std::ranges::shuffle(pieces, random);
    return pieces;
  };
  const auto picked = [](std::span<const std::byte> from, const std::vector<extent>& pieces) {
    bytes all;
    for (const extent& each : pieces) {
      const auto piece = from.subspan(each.offset, each.size);
      all.insert(all.end(), piece.begin(), piece.end());
    }
    return all;
  };

  const std::vector<extent> granted = scattered(lent.size());
  const grant made = lent.grant(b, access::read_write, granted);
  send(b, 0, made.handle().bytes);
  const remote_handle handle = receive_handle(*this, a);
  const std::vector<extent> remote = scattered(handle.size());
  REQUIRE(remote.size() > 1000);
  const auto lent_bytes = [&] { return picked(picked(lent.bytes(), granted), remote); };

  bytes local(lent_bytes().size());
  const auto whole = asio::buffer(local);
  finish(read(a, handle, remote,
              {asio::buffer(whole, 77), asio::buffer(whole + 77, mib), whole + 77 + mib}));
  CHECK(local == lent_bytes());

  fill(local, 2);
  finish(write(a, handle, remote, {asio::buffer(whole, 5 * mib), whole + 5 * mib}));
  CHECK(local == lent_bytes());
}

TEST_CASE_FIXTURE(two_engines, "each misuse of a handle has its own error, and the peer lives on") {
  const region lent = far->allocate(mib);
  fill(lent.bytes(), 1);
  const grant readable = lent.grant(b, access::read, extent{0, 100 * kib});
  const grant writable = lent.grant(b, access::write, extent{0, 100 * kib});
  const remote_handle dropped = lent.grant(b, access::read_write, extent{0, 100 * kib}).handle();
  const peer stranger = finish(connect(*near, port.address()))->connected;
  const region mine = near->allocate(100 * kib);
  const grant of_another_engine = mine.grant(a, access::read_write);
  bytes local(100 * kib);
  const std::vector<asio::mutable_buffer> space{asio::buffer(local)};

  CHECK(ended(read(a, readable.handle(), extent{1, 100 * kib}, space)) == errc::out_of_bounds);
  CHECK(ended(read(a, readable.handle(), extent{UINT64_MAX, 100 * kib}, space)) ==
        errc::out_of_bounds);
  CHECK(ended(read(a, readable.handle(), extent{0, 1}, space)) == errc::size_mismatch);
  CHECK(ended(read(a, readable.handle(), std::vector<extent>(extents::most + 1), {})) ==
        errc::too_many_extents);
  CHECK(ended(read_all(a, writable.handle(), local)) == errc::wrong_access);
  CHECK(ended(write_all(a, readable.handle(), local, notification{9})) == errc::wrong_access);
  CHECK(ended(write_all(a, dropped, local)) == errc::revoked);
  CHECK(ended(read_all(stranger, readable.handle(), local)) == errc::wrong_peer);
  CHECK(ended(read_all(a, of_another_engine.handle(), local)) == errc::stale_handle);
  CHECK(b.counters().unread_bytes == 0);
  CHECK_THROWS_AS(static_cast<void>(lent.grant(b, access::read, extent{1, mib})),
                  std::out_of_range);
  CHECK_THROWS_AS(static_cast<void>(lent.grant(a, access::read)), std::invalid_argument);

  CHECK(ended(read(a, readable.handle(), extent{5, 0}, {})) == success);
  CHECK(ended(read_all(a, readable.handle(), local)) == success);
  CHECK(holds(local, 1));
  CHECK(holds(lent.bytes(), 1));
}

TEST_CASE_FIXTURE(two_engines,
                  "a read gets the old bytes or an error, wherever the revocation falls") {
  const region lent = far->allocate(6 * mib);
  bytes local(lent.size());
  int succeeded = 0;
  int refused = 0;
  for (const bool awaited : {true, false}) {
    for (int steps = 0; steps < 3000; steps += 1 + steps) {
      CAPTURE(steps);
      fill(lent.bytes(), 1);
      grant made = lent.grant(b, access::read);
      const remote_handle handle = made.handle();
      const pending during = read_all(a, handle, local);
      until([&, left = steps]() mutable { return left-- == 0 || during.done(); });
      awaited ? static_cast<void>(finish(revoke(made))) : static_cast<void>(made = {});
      fill(lent.bytes(), 2);

      CHECK((ended(during) == errc::revoked || (!during->error && holds(local, 1))));
      ++(during->error ? refused : succeeded);
      CHECK(ended(read_all(a, handle, local)) == errc::revoked);
    }
  }
  CHECK(succeeded > 0);
  CHECK(refused > 0);
}

TEST_CASE("a revocation completes although the writer was killed halfway") {
  constexpr std::size_t size = 128 * mib;
  remote writer{[](remote::stage& on) {
    const mapping data{size};
    write_all(on.other, receive_handle(on, on.other), data.span());
    on.until([&] { return on.other.counters().packets_sent > 20; });
    expect(raise(SIGSTOP) == 0);
  }};
  loop here;
  engine local{here.io.get_executor(), impatient()};
  const peer doomed = here.finish(connect(local, writer.address()))->connected;
  const region lent = local.allocate(size);
  const grant made = lent.grant(doomed, access::write);
  send(doomed, 0, made.handle().bytes);
  here.until([&] { return writer.stopped(); });

  const pending revoked = revoke(made);
  here.run_for(20ms);
  CHECK_FALSE(revoked.done());
  writer.kill();
  const auto killed = std::chrono::steady_clock::now();
  CHECK(here.ended(revoked) == success);
  CHECK(within_twice_the_timeout(killed));
}

TEST_CASE("every byte is in place when a write's notification arrives, even under loss") {
  faults injected;
  SUBCASE("with none") {}
  SUBCASE("with some") { injected = {.loss = 0.1, .reordering = 0.2}; }
  two_engines pair{options{.faults = injected}};
  const region lent = pair.far->allocate(mib);
  const grant made = lent.grant(pair.b, access::write);
  for (std::uint64_t round = 0; round < 10; ++round) {
    const bytes data = pattern(mib, round);
    const pending written = write_all(pair.a.channel(3), made.handle(), data, notification{round});
    if (round == 9) close(pair.a);
    CHECK(pair.finish(receive(pair.b.channel(3), any_tag))->owned.tag() == round);
    CHECK(holds(lent.bytes(), round));
    pair.finish(written);
  }
}

TEST_CASE("reads and writes that are pending on a killed peer fail") {
  remote lender{[](remote::stage& on) {
    const region lent = on.local->allocate(mib);
    const grant made = lent.grant(on.other, access::read_write);
    send(on.other, 0, made.handle().bytes);
    remote::idle(on);
  }};
  loop here;
  const engine local{here.io.get_executor(), impatient()};
  const peer doomed = here.finish(connect(local, lender.address()))->connected;
  const remote_handle handle = receive_handle(here, doomed);
  bytes space(mib);
  lender.stop();
  std::vector<pending> accesses;
  for (int count = 0; count < 50; ++count) {
    accesses.push_back(read_all(doomed, handle, space));
    accesses.push_back(write_all(doomed, handle, space, notification{1}));
  }
  lender.kill();
  for (const pending& each : accesses) CHECK(here.ended(each) == errc::peer_lost);
}

TEST_CASE_FIXTURE(two_engines,
                  "accesses queue without limit, can be cancelled, and outlast a close") {
  const region lent = far->allocate(200);
  std::memset(lent.data(), 0, lent.size());
  const grant made = lent.grant(b, access::write);
  const bytes one{std::byte{1}};
  std::vector<pending> writes;
  for (std::uint64_t at = 0; at < lent.size(); ++at) {
    writes.push_back(write(a, made.handle(), extent{at, 1}, {asio::buffer(one)}));
  }
  for (const std::size_t index : {3U, 150U}) writes[index].cancel();
  CHECK(ended(close(a)) == success);
  for (std::size_t at = 0; at < writes.size(); ++at) {
    const bool cancelled = at == 3 || at == 150;
    CHECK(ended(writes[at]) == (cancelled ? aborted : success));
    CHECK(lent.bytes()[at] == (cancelled ? std::byte{0} : std::byte{1}));
  }
}

TEST_CASE_FIXTURE(two_engines, "the application's memory is not touched once its region has gone") {
  mapping own{64 * mib};
  const bytes data(own.span().size());
  region lent = far->register_memory(own.span());
  const grant made = lent.grant(b, access::write);
  const pending writing = write_all(a, made.handle(), data);
  until([&] { return b.counters().packets_received > 10; });
  REQUIRE_FALSE(writing.done());

  SUBCASE("awaiting its release lets the write finish") {
    finish(release(lent));
    own.unmap();
    CHECK(ended(writing) == success);
  }
  SUBCASE("destroying it disconnects the writer") {
    lent = {};
    own.unmap();
    CHECK(ended(writing) == errc::peer_lost);
  }
}

}  // namespace
}  // namespace weft::test
