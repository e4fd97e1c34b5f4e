// One-sided reads and writes, checked against a copy of what the lent memory must hold.
#include <algorithm>
#include <span>

#include "breach.hpp"
#include "support/pattern.hpp"
#include "traffic.hpp"

namespace weft::soak {

grant lend(const conversation& talk, const region& memory) {
  test::fill(memory.bytes(), talk.book.id);
  return memory.grant(talk.other, access::read_write);
}

task access_memory(conversation& talk, remote_handle borrowed) {
  dice& random = talk.home.random;
  test::bytes copy = test::pattern(lent_bytes, talk.book.id);
  for (;;) {
    if (random.one_in(4)) co_await talk.rest();
    const std::size_t size = random.of_any_magnitude(lent_bytes);
    const extent part{random.below(lent_bytes - size + 1), size};
    const auto expected = std::span{copy}.subspan(part.offset, size);
    const test::mapping memory{size};
    const asio::mutable_buffer local{memory.span().data(), size};

    const bool writes = random.one_in(2);
    attempt accessing = talk.begin(writes ? "a write" : "a read", 3);
    if (writes) {
      test::fill(memory.span(), random.roll());
      co_await talk.other.async_write(borrowed, part, local, accessing.token());
    } else {
      co_await talk.other.async_read(borrowed, part, local, accessing.token());
    }

    if (accessing.aborted()) {
      if (writes) talk.count(event::write_aborted);
      continue;
    }
    if (accessing.error) co_return talk.expect_ending(accessing);
    if (writes) std::ranges::copy(memory.span(), expected.begin());
    if (!std::ranges::equal(memory.span(), expected)) {
      throw breach{"{} gave other bytes than were written", accessing.description()};
    }
    talk.count(writes ? event::written : event::read);
  }
}

}  // namespace weft::soak
