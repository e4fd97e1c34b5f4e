#include "support/engine_test.hpp"

namespace weft::test {
namespace {

TEST_CASE_FIXTURE(two_engines, "memory mapped anew at the same address moves its fresh bytes") {
  void* const address = mapping{8 * mib}.span().data();
  for (std::uint64_t life = 1; life <= 3; ++life) {
    const mapping both{8 * mib, address};
    const auto data = both.span().first(4 * mib);
    const auto space = both.span().last(4 * mib);
    fill(data, life);
    const pending sent = send(a, 1, data);
    finish(receive(b, 1, space));
    finish(sent);
    CHECK(holds(space, life));
  }
  CHECK(near->counters().registrations_reused + far->counters().registrations_reused == 0);
}

TEST_CASE_FIXTURE(two_engines, "any part of a region moves with no new registration") {
  bytes own(4 * mib);
  const region source = near->register_memory(own);
  const region space = far->allocate(4 * mib);
  source.register_now();
  space.register_now();
  const auto registrations = [&] {
    return near->counters().registrations + far->counters().registrations;
  };
  const std::uint64_t before = registrations();
  for (const std::size_t offset : {std::size_t{0}, std::size_t{12345}, 3 * mib}) {
    fill(source.bytes().subspan(offset, mib), offset);
    const pending sent = send(a, 1, source.bytes().subspan(offset, mib));
    finish(receive(b, 1, space.bytes().subspan(3 * mib - offset, mib)));
    finish(sent);
    CHECK(holds(space.bytes().subspan(3 * mib - offset, mib), offset));
  }
  CHECK(registrations() == before);
  if (before > 0) CHECK(far->counters().registrations_reused >= 3);
}

TEST_CASE("a region that is released while a send waits stays until that has ended") {
  two_engines pair{options{.idle_regions = 0}};
  region source = pair.near->allocate(2 * mib);
  fill(source.bytes(), 1);
  const pending sent = send(pair.a, 1, source.bytes());
  std::optional<pending> released;
  SUBCASE("by destroying it") { source = {}; }
  SUBCASE("by awaiting it") { released = release(source); }
  pair.settle();
  CHECK(source.size() == 0);
  CHECK_FALSE((released && released->done()));
  CHECK(holds(pair.finish(receive(pair.b, 1))->owned.bytes(), 1));
  pair.finish(released.value_or(sent));
}

TEST_CASE("a leak report lists the oldest regions, where they were made, and counts the rest") {
  loop here;
  std::vector<region> outliving;
  engine local{here.io.get_executor()};
  CHECK(local.leaks().text().empty());
  constexpr unsigned line = __LINE__ + 1;
  for (std::size_t size = 1; size <= 5; ++size) outliving.push_back(local.allocate(size));
  outliving.erase(outliving.begin());

  const leak_report report = local.leaks(2);
  REQUIRE(report.listed.size() == 2);
  CHECK(report.unlisted == 2);
  CHECK(report.listed[0].address == outliving[0].data());
  CHECK(report.listed[0].size == 2);
  CHECK(report.text().contains("region_test.cpp:" + std::to_string(line)));
  CHECK(report.text().ends_with("2 more regions are still alive\n"));
  CHECK_THROWS_AS(static_cast<void>(local.allocate(SIZE_MAX)), std::system_error);
}

}  // namespace
}  // namespace weft::test
