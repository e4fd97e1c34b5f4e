#pragma once

#include "histogram.hpp"

namespace weft::tool {

/// Draws the samples as bars on the standard output stream, to fit its terminal if it has one.
void draw(const histogram& times);

}  // namespace weft::tool
