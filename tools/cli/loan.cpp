#include "loan.hpp"

#include <algorithm>
#include <stdexcept>

#include <asio/use_awaitable.hpp>

#include "window.hpp"

namespace weft::tool {
namespace {

constexpr std::uint64_t loan_tag = 2;

}  // namespace

loan::loan(engine& running, peer other, access direction, std::size_t size,
           std::size_t extent_bytes)
    : running_{running},
      other_{std::move(other)},
      direction_{direction},
      size_{size},
      extent_bytes_{extent_bytes},
      slots_{window_for(size)},
      extents_(2 * slots_),
      local_{running.allocate(size * slots_)} {
  const std::size_t longest = extent_bytes == 0 ? std::max<std::size_t>(size, 1) : extent_bytes;
  if (size / longest >= extents::most) throw std::system_error{errc::too_many_extents};
  std::uint64_t offset = 0;
  for (std::size_t index = 0; index < slots_; ++index) {
    for (std::size_t left = size; left > 0; left -= std::min(left, longest)) {
      for (const std::size_t first : {std::size_t{0}, slots_}) {
        offset +=
            extents_[first + index].emplace_back(extent{offset, std::min(left, longest)}).size;
      }
    }
  }
  std::ranges::fill(local_.bytes(), std::byte{});
}

std::uint64_t loan::serial_of(std::uint64_t rounds, std::uint64_t round,
                              std::size_t index) const noexcept {
  return (rounds << 32U) + ((direction_ == access::read ? round % 2 : round) * slots_) + index + 1;
}

std::vector<asio::mutable_buffer> loan::lent_slot(std::uint64_t round, std::size_t index) const {
  std::vector<asio::mutable_buffer> parts;
  for (const extent& each : extents_of(round, index))
    parts.emplace_back(lent_.data() + each.offset, each.size);
  return parts;
}

asio::awaitable<void> loan::await_grant() {
  co_await other_.async_receive(loan_tag, asio::buffer(granted_.bytes), asio::use_awaitable);
}

asio::awaitable<void> loan::borrow(std::uint64_t rounds) {
  const bool reads = direction_ == access::read;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    for (std::size_t index = 0; index < slots_ && !reads; ++index)
      stamp(slot(index), serial_of(rounds, round, index));
    co_await all_at_once(0, slots_, [this, reads, round](std::size_t each, auto handler) {
      reads ? other_.async_read(granted_, extents_of(round, each), slot(each), std::move(handler))
            : other_.async_write(granted_, extents_of(round, each), slot(each), std::move(handler));
    });
    for (std::size_t index = 0; index < slots_ && reads; ++index)
      check(slot(index), serial_of(rounds, round, index));
  }
  co_await other_.async_send(loan_tag, asio::const_buffer{}, asio::use_awaitable);
}

asio::awaitable<void> loan::lend(std::uint64_t rounds) {
  if (lent_.size() == 0) lent_ = running_.allocate(2 * local_.size());
  for (std::size_t count = 0; count < 2 * slots_; ++count) {
    stamp(slot(0), direction_ == access::read ? serial_of(rounds, count % 2, count / 2) : 0);
    asio::buffer_copy(lent_slot(count % 2, count / 2), slot(0));
  }
  const grant made = lent_.grant(other_, direction_);
  co_await other_.async_send(loan_tag, asio::buffer(made.handle().bytes), asio::use_awaitable);
  co_await other_.async_receive(loan_tag, asio::mutable_buffer{}, asio::use_awaitable);
  co_await made.async_revoke(asio::use_awaitable);

  for (std::size_t index = 0; index < slots_ && direction_ == access::write && rounds > 0;
       ++index) {
    asio::buffer_copy(slot(0), lent_slot(rounds - 1, index));
    check(slot(0), serial_of(rounds, rounds - 1, index));
  }
}

}  // namespace weft::tool
