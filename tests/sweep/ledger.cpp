#include "ledger.hpp"

#include <cstring>

#include <fmt/format.h>

#include <weft/peer.hpp>

namespace weft::sweep {
namespace {

[[noreturn]] void wrong_message(const route& way, std::uint64_t tag, std::size_t size,
                                std::string_view what) {
  breach(ending::wrong_result,
         fmt::format("the message of {} bytes with tag {} to the {} on channel {} {}", size, tag,
                     way.to_server ? "server" : "client", way.channel, what));
}

[[noreturn]] void wrong_message(const letter& sent, std::string_view what) {
  wrong_message(sent.way, sent.tag, sent.data.size(), what);
}

bool same_direction(const route& one, const route& other) noexcept {
  return one.connection == other.connection && one.to_server == other.to_server;
}

void check_against_later(const letter& sent, const letter& later) {
  if (later.way != sent.way || later.asked_at == 0) return;
  if (sent.asked_at > later.asked_at && sent.tag == later.tag) wrong_message(sent, "was overtaken");
  // In place of a larger one, the receiver has had the error that ended the connection.
  if (sent.asked_at == 0 && sent.send->succeeded() && sent.data.size() <= peer::eager_bytes) {
    wrong_message(sent, "left a silent gap");
  }
}

}  // namespace

const letter& ledger::write(const route& way, std::uint64_t tag, std::size_t size,
                            const attempt& send) {
  const std::uint64_t number = letters_.size() + 1;  // So that a hole of zeros names none.
  letters_.push_back({.way = way, .tag = tag, .data = test::pattern(size, number), .send = &send});
  std::memcpy(letters_.back().data.data(), &number, sizeof number);
  return letters_.back();
}

void ledger::received(const route& way, std::uint64_t tag, std::span<const std::byte> data,
                      std::uint64_t asked_at) {
  std::uint64_t number = 0;
  if (data.size() >= sizeof number) std::memcpy(&number, data.data(), sizeof number);
  if (number == 0 || number > letters_.size()) {
    wrong_message(way, tag, data.size(), "is damaged, or was never sent");
  }
  letter& sent = letters_[number - 1];
  if (sent.way != way || sent.tag != tag) wrong_message(sent, "came by another way or tag");
  if (data.size() != sent.data.size() ||
      std::memcmp(data.data(), sent.data.data(), data.size()) != 0) {
    wrong_message(sent, "is damaged");
  }
  if (sent.asked_at != 0) wrong_message(sent, "was received twice");
  sent.asked_at = asked_at;
}

void ledger::discarded(const route& way, std::uint64_t tag, std::size_t size,
                       std::uint64_t asked_at) {
  for (letter& sent : letters_) {
    if (sent.way != way || sent.tag != tag || sent.send->was_void()) continue;
    if (sent.data.size() == size) return received(way, tag, sent.data, asked_at);
  }
  wrong_message(way, tag, size, "was never sent");
}

void ledger::flushed(const route& way, const attempt& flush) {
  for (letter& sent : letters_) {
    const bool completed = sent.send->ended != 0 && sent.send->ended < flush.started;
    const bool ahead = sent.way == way && sent.send->started < flush.started;
    sent.covered |= same_direction(sent.way, way) && (completed || ahead);
  }
}

void ledger::closed(const route& way) {
  for (letter& sent : letters_) sent.covered |= same_direction(sent.way, way);
}

void ledger::check() const {
  for (auto sent = letters_.begin(); sent != letters_.end(); ++sent) {
    if (sent->asked_at != 0 && sent->send->was_void()) {
      wrong_message(*sent, "was delivered, although its send said: " + sent->send->error.message());
    }
    if (sent->asked_at == 0 && sent->send->succeeded()) {
      if (sent->covered) wrong_message(*sent, "was acknowledged, but cannot be received");
      if (sent->way.connection->harm.empty()) wrong_message(*sent, "vanished with no error");
    }
    for (auto later = sent + 1; later != letters_.end(); ++later) {
      check_against_later(*sent, *later);
    }
  }
}

}  // namespace weft::sweep
