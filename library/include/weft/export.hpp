#pragma once

#if __cplusplus < 202002L
#error "weft needs C++20: compile with -std=c++20 or later"
#endif

#include <weft/detail/settings.hpp>

/// Marks what the shared library exports: the public interface, and what its inline code and
/// templates call. On a class, it covers the members that are not inline.
#define WEFT_EXPORT __attribute__((visibility("default")))
