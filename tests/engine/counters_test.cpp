#include <array>
#include <bit>
#include <numeric>
#include <set>

#include <weft/counters_format.hpp>

#include "support/engine_test.hpp"

namespace weft::test {
namespace {

TEST_CASE_TEMPLATE("every counter is listed once, under a name of its own", Counters, peer_counters,
                   engine_counters) {
  std::array<std::uint64_t, sizeof(Counters) / sizeof(std::uint64_t)> members{};
  std::iota(members.begin(), members.end(), 1);
  std::vector<std::uint64_t> values;
  std::set<std::string_view> names;
  for (const auto& [name, value] : by_name(std::bit_cast<Counters>(members))) {
    names.insert(name);
    values.push_back(value);
  }
  CHECK(std::ranges::equal(values, members));
  CHECK(names.size() == members.size());
}

TEST_CASE("counters print as one line, or as a table") {
  peer_counters counted{.round_trip = 12us, .unread_bytes = 5};
  counted.messages_sent = 3;
  const std::string line = fmt::format("{}", counted);
  CHECK(line.starts_with("messages_sent=3 bytes_sent=0 "));
  CHECK(line.ends_with(" round_trip_ns=12000 queued_bytes=0 unread_bytes=5"));
  const std::string table = fmt::format("{:#}", engine_counters{.idle_region_bytes = 4096});
  CHECK(table.starts_with("messages_sent                        0\nbytes_sent "));
  CHECK(table.ends_with("\nidle_region_bytes                 4096"));
  CHECK_THROWS_AS(static_cast<void>(fmt::format(fmt::runtime("{:x}"), counted)), fmt::format_error);
}

TEST_CASE_FIXTURE(two_engines, "a message counts as queued until it is acknowledged") {
  settle();
  const bytes data(8 * kib);
  std::error_code error;
  REQUIRE(a.try_send(1, asio::buffer(data), error));
  CHECK(a.counters().queued_bytes >= data.size());
  CHECK(near->counters().queued_bytes == a.counters().queued_bytes);
  const bool has_packets = transport_under_test() != "shm";
  CHECK((near->counters().fragments_in_use > 0) == has_packets);
  CHECK((near->counters().pool_bytes > 0) == has_packets);

  finish(receive(b, 1));
  finish(flush(a));
  until([&] { return a.counters().queued_bytes == 0; });
}

TEST_CASE_FIXTURE(two_engines, "the round trip is measured wherever there are packets") {
  // One that had to be sent again gives no sample.
  for (int tries = 0; tries < 100 && a.counters().round_trip == 0ns; ++tries) {
    send(a, 1, "");
    finish(flush(a));
  }
  CHECK((a.counters().round_trip > 0ns) == (transport_under_test() != "shm"));
}

TEST_CASE_FIXTURE(two_engines, "a remote write counts a registration, and nothing else needs one") {
  const bytes data(4 * mib);
  send(a, 1, data);
  finish(receive(b, 1));
  CHECK((far->counters().registrations > 0) == is_described_as("with RMA"));
}

TEST_CASE_FIXTURE(two_engines, "a released allocation counts as idle until it is reused") {
  static_cast<void>(near->allocate(mib));
  CHECK(near->counters().idle_region_bytes == mib);
  const region reused = near->allocate(mib);
  CHECK(near->counters().idle_region_bytes == 0);
}

TEST_CASE("the log hears of a resume, and of a loss, with the reason") {
  std::string lines;
  options chosen = impatient();
  chosen.log = [&](std::string_view line) { (lines += line) += '\n'; };
  if (has_connections()) chosen.faults.reset = 0.1;
  remote other{remote::echo};
  loop here;
  const engine local{here.io.get_executor(), chosen};
  const peer doomed = here.finish(connect(local, other.address()))->connected;
  CHECK(lines.starts_with("peer 1 connected, at " + other.address() + '\n'));
  if (has_connections() && transport_under_test() != "shm") {
    while (doomed.counters().resumes == 0) {
      send(doomed, 1, "again");
      here.next_text(doomed);
    }
    CHECK(lines.contains("\npeer 1 resumed after: "));
  }
  other.kill();
  CHECK(here.ended(wait_closed(doomed)) == errc::peer_lost);
  CHECK(lines.ends_with("peer 1 ended: " + make_error_code(errc::peer_lost).message() + '\n'));
}

TEST_CASE("the log hears of a dial that fails at once") {
  std::string lines;
  loop here;
  engine local{here.io.get_executor(),
               options{.log = [&](std::string_view line) { lines += line; }}};
  const std::string vacated = local.listen("shm://").address();
  const std::error_code error = here.ended(connect(local, vacated));
  CHECK(error == errc::connection_refused);
  CHECK(lines == vacated + " cannot be dialled: " + error.message());
}

}  // namespace
}  // namespace weft::test
