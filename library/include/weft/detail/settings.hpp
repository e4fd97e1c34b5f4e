// The macros that change an object which the library and the application share. The build records
// the library's values in weft_built_with.hpp, and every file that includes weft compares its own.
#pragma once

// These also give the standard library's settings their defaults.
#include <array>
#include <string_view>

// clang-format off
#define WEFT_EACH_STANDARD_SETTING(each) \
  each(_GLIBCXX_DEBUG) \
  each(_GLIBCXX_USE_CXX11_ABI) \
  each(_LIBCPP_ABI_VERSION)

// Each `ASIO_HAS_` is what Asio concludes, so it covers the `ASIO_DISABLE_` of the same name.
#define WEFT_EACH_ASIO_SETTING(each) \
  each(ASIO_VERSION) \
  each(ASIO_CUSTOM_HANDLER_TRACKING) \
  each(ASIO_DISABLE_SMALL_BLOCK_RECYCLING) \
  each(ASIO_DISABLE_THREAD_KEYWORD_EXTENSION) \
  each(ASIO_ENABLE_BUFFER_DEBUGGING) \
  each(ASIO_ENABLE_HANDLER_TRACKING) \
  each(ASIO_HAS_EPOLL) \
  each(ASIO_HAS_EVENTFD) \
  each(ASIO_HAS_IO_URING) \
  each(ASIO_HAS_STD_ALIGNED_ALLOC) \
  each(ASIO_HAS_THREADS) \
  each(ASIO_HAS_TIMERFD) \
  each(ASIO_NO_EXCEPTIONS) \
  each(ASIO_NO_TYPEID) \
  each(ASIO_RECYCLING_ALLOCATOR_CACHE_SIZE) \
  each(ASIO_SEPARATE_COMPILATION) \
  each(ASIO_USE_TS_EXECUTOR_AS_DEFAULT)
// clang-format on

// A macro that is not defined has its own name for a value.
#define WEFT_TEXT_OF(...) #__VA_ARGS__
#define WEFT_RECORD_SETTING(name) {#name, WEFT_TEXT_OF(name)},

namespace weft::detail {

struct setting {
  /// `#define NAME` and `-DNAME` mean the same.
  [[nodiscard]] constexpr std::string_view meaning() const noexcept {
    return value.empty() ? "1" : value;
  }

  std::string_view name;
  std::string_view value;
};

}  // namespace weft::detail

// The library's own files have no record, and a new one is made with no look at the old.
#ifndef WEFT_RECORDING_SETTINGS
#if __has_include("weft_built_with.hpp")
#define WEFT_HAS_RECORD
#endif
#endif

#ifdef WEFT_HAS_RECORD
#include "weft_built_with.hpp"

namespace weft::detail {

consteval bool library_agrees(setting own) {
  for (const setting& recorded : built_with::settings) {
    if (recorded.name == own.name) return recorded.meaning() == own.meaning();
  }
  return false;
}

}  // namespace weft::detail

#define WEFT_CHECK_SETTING(name)                                             \
  static_assert(weft::detail::library_agrees({#name, WEFT_TEXT_OF(name)}),   \
                "weft was built with another setting of " #name              \
                " than this file has. Build both with the same: weft takes " \
                "definitions through meson's -Dcpp_args");

// The application's classes derive from the library's, whose type information would be missing.
#ifdef __cpp_rtti
static_assert(weft::detail::built_with::rtti,
              "weft was built with -fno-rtti, so this file needs -fno-rtti too");
#endif
#else
#define WEFT_CHECK_SETTING(name)
#endif

WEFT_EACH_STANDARD_SETTING(WEFT_CHECK_SETTING)
