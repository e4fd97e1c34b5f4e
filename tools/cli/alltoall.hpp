#pragma once

#include "settings.hpp"

namespace weft::tool {

/// Joins the job that started this process, and has every rank send to every other, at each size.
/// Rank 0 prints the totals.
void alltoall(const settings& chosen);

}  // namespace weft::tool
