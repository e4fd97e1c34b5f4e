#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

// libfabric 1.17 leaks a list entry for each TCP endpoint that was bound to a completion queue.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:libfabric.so"; }
