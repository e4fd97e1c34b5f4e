#include "board.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <new>
#include <system_error>

#include <weft/transport/descriptor.hpp>

namespace weft::soak {

board& board::make_shared() {
  void* pages =
      mmap(nullptr, sizeof(board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::system_error{errno, std::system_category(), "mmap"};
  return *new (pages) board{};
}

void board::make_resident() {
  transport::checked(madvise(this, sizeof(board), MADV_POPULATE_WRITE), "madvise");
}

void board::publish(life owner, carrier by, const std::string& address) {
  auto& text = seats[seat_of(owner)].addresses[static_cast<std::size_t>(by)];
  text.at(address.copy(text.data(), text.size())) = '\0';
}

std::optional<std::string> board::address_of(life owner, carrier by) const {
  const seat& place = seats[seat_of(owner)];
  if (place.listening != owner) return std::nullopt;
  const auto text = place.addresses[static_cast<std::size_t>(by)];
  if (was_killed(owner)) return std::nullopt;  // Last, since a successor overwrites the text.
  return text.data();
}

std::optional<std::size_t> board::open_ledger(life dialler) {
  seat& place = seats[seat_of(dialler)];
  const std::size_t index = place.next_ledger++ % place.ledgers.size();
  ledger& next = place.ledgers[index];
  if (in_use(next.dialler) || in_use(next.acceptor)) return std::nullopt;
  next.id = ++last_ledger_id_;
  next.closing = false;
  for (ledger::side* part : {&next.dialler, &next.acceptor}) {
    for (stream_ledger& stream : part->messages) stream.clear();
    part->calls.clear();
  }
  return index;
}

bool board::in_use(const ledger::side& part) const noexcept {
  const life holder = part.holder;
  return holder != 0 && seats[seat_of(holder)].occupant == holder;
}

}  // namespace weft::soak
