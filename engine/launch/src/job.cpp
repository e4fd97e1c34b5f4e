#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include <weft/job.hpp>

#include "joining.hpp"

namespace weft {

std::optional<std::size_t> job::rank_of(const peer& source) const noexcept {
  const auto found = std::ranges::find(peers_, source);
  if (found == peers_.end()) return std::nullopt;
  return static_cast<std::size_t>(found - peers_.begin());
}

std::size_t job::checked(std::size_t other) const {
  if (other < size()) return other;
  throw std::out_of_range{fmt::format("weft: a job of {} has no rank {}", size(), other)};
}

void detail::join_operation::begin() {
  attempt_ = std::make_shared<joining>(*this);
  attempt_->begin();
}

bool detail::join_operation::withdraw() {
  attempt_->stop();
  return true;
}

}  // namespace weft
