// All that weft asks of PMIx. Both calls block, and only one thread at a time may make them.
#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

namespace weft::detail::pmix {

struct gathered {
  std::size_t own_rank = 0;
  std::vector<std::string> texts;  ///< By rank.
};

/// Gives `text` to every rank, and waits for theirs. The first call loads and initialises PMIx.
/// Throws `std::system_error`, also once `leaving` is requested.
[[nodiscard]] gathered all_gather(const std::string& text, std::stop_token leaving);

/// Tells the launcher that this process ends on purpose, if it was ever spoken to.
void finalize() noexcept;

}  // namespace weft::detail::pmix
