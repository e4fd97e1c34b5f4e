#pragma once

#include <cstdint>
#include <string_view>

#include <weft/pack_buffer.hpp>

struct point {
  int x = 0;
  int y = 0;
};

template <>
struct weft::pack_traits<point> {
  static constexpr std::string_view name = "consumer.point";
  static constexpr std::uint32_t id = 1;
};

/// May live in a shared object of its own, which then registers `point` for itself.
[[gnu::visibility("default")]] weft::pack_buffer packed_point(int x, int y);
