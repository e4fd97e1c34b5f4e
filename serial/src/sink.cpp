#include <algorithm>
#include <array>
#include <stdexcept>

#include <weft/serial/header.hpp>
#include <weft/serial/sink.hpp>

namespace weft::serial {
namespace {

/// Room beyond what is needed, so that a few small items after a large one do not double it.
constexpr std::size_t spare_bytes = 56;
/// How far ahead of the position the storage is zeroed.
constexpr std::size_t extension_bytes = 4096;

}  // namespace

std::byte* output::grow(std::byte* at, std::size_t size) {
  const auto used = static_cast<std::size_t>(at - current().data());
  if (used + size > current().capacity()) move_to_larger(used, used + size, {});
  extend(used + size);
  return current().data() + used;
}

std::byte* output::grow_and_put(std::byte* at, std::span<const std::byte> bytes) {
  const auto used = static_cast<std::size_t>(at - current().data());
  const std::size_t needed = used + bytes.size();
  if (needed > current().capacity()) {
    move_to_larger(used, needed, bytes);
    extend(needed);
  } else {
    std::memcpy(grow(at, bytes.size()), bytes.data(), bytes.size());
  }
  return current().data() + needed;
}

std::byte* output::put_long_count(std::byte* at, std::uint64_t count) {
  std::array<std::byte, 10> digits{};
  std::size_t size = 0;
  for (; count >= 0x80; count >>= 7) digits[size++] = static_cast<std::byte>(count | 0x80);
  digits[size++] = static_cast<std::byte>(count);
  return put_bytes(at, {digits.data(), size});
}

// Taking the tail here spares a large array from being zeroed just before it is copied.
void output::move_to_larger(std::size_t used, std::size_t needed, std::span<const std::byte> tail) {
  if (needed > max_buffer_bytes) throw std::length_error{"a pack buffer holds at most 256 TiB"};
  const std::uint64_t wanted = std::max(needed + spare_bytes, 2 * current().capacity());
  std::vector<std::byte> next;
  next.reserve(static_cast<std::size_t>(std::min(wanted, max_buffer_bytes)));
  for (const auto part : {std::span<const std::byte>{current()}.first(used), tail}) {
    next.insert(next.end(), part.begin(), part.end());
  }
  larger_ = std::move(next);
}

void output::extend(std::size_t needed) {
  std::vector<std::byte>& bytes = current();
  bytes.resize(std::min(bytes.capacity(), needed + extension_bytes));
  end_ = bytes.data() + bytes.size();
}

}  // namespace weft::serial
