// One run of the exchange, with one fault.
#pragma once

#include <string_view>

#include "injection.hpp"

namespace weft::sweep {

/// Loads libfabric and runs the exchange with no fault, so that what a process makes only once is
/// neither failed nor taken for a leak.
void warm_up(std::string_view transport);

/// In this process, which a breach ends.
void run_trial(std::string_view transport, const plan& chosen, record& kept);

}  // namespace weft::sweep
