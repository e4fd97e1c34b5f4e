#include "ledger.hpp"

#include <algorithm>

#include "breach.hpp"

namespace weft::soak {

void stream_ledger::clear() noexcept {
  started_ = 0;
  flushed_ = 0;
}

std::uint32_t stream_ledger::start() noexcept {
  marks_[started_ % remembered] = 0;
  return started_++;
}

void stream_ledger::mark(std::uint32_t number, fate found) {
  if (number >= started_) throw breach{"message {} arrived, but was never started", number};
  if (found == fate::delivered && has(number, found)) {
    throw breach{"message {} was delivered twice", number};
  }
  marks_[number % remembered] |= static_cast<std::uint8_t>(found);
  if (has(number, fate::sent) && has(number, fate::missed)) {
    throw breach{"message {} was sent, but lost or overtaken", number};
  }
  if (has(number, fate::never_sent) && has(number, fate::delivered)) {
    throw breach{"message {} was delivered, although its send was aborted or refused", number};
  }
}

bool stream_ledger::has(std::uint32_t number, fate wanted) const noexcept {
  return (marks_[number % remembered] & static_cast<std::uint8_t>(wanted)) != 0;
}

void stream_ledger::vouch_for(std::uint32_t count) noexcept {
  flushed_ = std::max(flushed(), count);
}

}  // namespace weft::soak
