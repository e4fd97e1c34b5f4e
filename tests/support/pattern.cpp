#include "pattern.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace weft::test {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::uint64_t word_at(std::size_t offset, std::uint64_t seed) noexcept {
  const std::uint64_t mixed = (offset + (seed * 0x1'0000'0001) + 1) * 0x9e37'79b9'7f4a'7c15;
  return mixed ^ (mixed >> 32U);
}

}  // namespace

void fill(std::span<std::byte> space, std::uint64_t seed) noexcept {
  std::size_t at = 0;
  for (; at + word_bytes <= space.size(); at += word_bytes) {
    const std::uint64_t word = word_at(at, seed);
    std::memcpy(space.data() + at, &word, word_bytes);
  }
  const std::uint64_t last = word_at(at, seed);
  if (at < space.size()) std::memcpy(space.data() + at, &last, space.size() - at);
}

bool holds(std::span<const std::byte> data, std::uint64_t seed) noexcept {
  std::size_t at = 0;
  std::uint64_t wrong = 0;
  for (; at + word_bytes <= data.size(); at += word_bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, data.data() + at, word_bytes);
    wrong |= word ^ word_at(at, seed);
  }
  const std::uint64_t last = word_at(at, seed);
  return wrong == 0 &&
         (at == data.size() || std::memcmp(data.data() + at, &last, data.size() - at) == 0);
}

bytes pattern(std::size_t size, std::uint64_t seed) {
  bytes made(size);
  fill(made, seed);
  return made;
}

mapping::mapping(std::size_t size, void* address) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address != nullptr ? MAP_FIXED_NOREPLACE : 0);
  void* mapped = mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc{};
  madvise(mapped, size, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::byte*>(mapped), size};
}

void mapping::unmap() noexcept {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  bytes_ = {};
}

}  // namespace weft::test
