#include "point.hpp"

weft::pack_buffer packed_point(int x, int y) {
  weft::pack_buffer buffer;
  buffer.pack(point{x, y});
  return buffer;
}
