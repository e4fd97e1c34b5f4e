// These need a process of their own: for what it prints, or for a provider with a limit.
#include "child.hpp"
#include "support/engine_test.hpp"

namespace weft::test {
namespace {

TEST_SUITE_BEGIN("forking");

TEST_CASE("past the locked-memory limit, register_now says so, and a message still arrives") {
  const child_result result = run_demanding("memlock", [] {
    std::string lines;
    two_engines pair{options{.log = [&](std::string_view line) { (lines += line) += '\n'; }}};
    pair.far->allocate(mib).register_now();
    const region space = pair.far->allocate(16 * mib);
    std::error_code refusal;
    try {
      space.register_now();
    } catch (const std::system_error& failure) {
      refusal = failure.code();
    }
    expect(refusal == errc::locked_memory_limit);

    lines.clear();
    const bytes data = pattern(space.size(), 1);
    const pending sent = send(pair.a, 1, data);
    pair.finish(receive(pair.b, 1, space.bytes()));
    pair.finish(sent);
    expect(holds(space.bytes(), 1));
    expect(lines.contains("go through packets, unregistered: " + refusal.message()));
  });
  CHECK(result.complaints == "");
  CHECK(result.succeeded);
}

TEST_CASE("destroying an engine prints its live regions only if report_leaks asks") {
  const auto printed = [](std::optional<std::size_t> report_leaks, std::size_t leaks) {
    const child_result result = run_demanding("", [&] {
      loop here;
      std::vector<region> outliving;
      engine local{here.io.get_executor(), options{.report_leaks = report_leaks}};
      while (outliving.size() < leaks) outliving.push_back(local.allocate(12345));
    });
    CHECK(result.succeeded);
    return result.complaints;
  };
  CHECK(printed(std::nullopt, 3) == "");
  CHECK(printed(1, 0) == "");
  const std::string report = printed(1, 3);
  CHECK(std::ranges::count(report, '\n') == 2);
  CHECK(report.contains("12345 bytes"));
  CHECK(report.contains("registration_test.cpp:"));
  CHECK(report.ends_with("2 more regions are still alive\n"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace weft::test
