// What the test of plug-ins shares with the plug-in.
#pragma once

#include <cstdint>
#include <string_view>
#include <system_error>

#include <weft/pack_buffer.hpp>

namespace weft::sample {

/// GCC and Clang print this type's name differently, but mangle it alike.
template <class T>
struct boxed {
  T inside;
};

struct plugin_report {
  std::error_code own_type;
  std::error_code shared_type;
  /// From unpacking a number as the plug-in's own type.
  std::error_code mismatch;
  pack_buffer packed;
};

}  // namespace weft::sample

template <>
struct weft::pack_traits<weft::sample::boxed<unsigned long>> {
  static constexpr std::string_view name = "plugin.shared";
  static constexpr std::uint32_t id = 400;
};

extern "C" [[gnu::visibility("default")]] void run_plugin(weft::sample::plugin_report& report);
