#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>
#include <system_error>

#include <weft/memory/block_cache.hpp>
#include <weft/memory/pages.hpp>

namespace weft::memory {
namespace {

constexpr std::size_t huge_page_bytes = 2 << 20;
constexpr std::size_t most_mapped_bytes = std::size_t{1} << 56;

std::size_t multiple_of(std::size_t unit, std::size_t least) noexcept {
  return (least + unit - 1) / unit * unit;
}

}  // namespace

std::size_t pages::rounded(std::size_t bytes) noexcept {
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t near = block_cache::rounded(std::clamp(bytes, page, most_mapped_bytes));
  return multiple_of(near < huge_page_bytes ? page : huge_page_bytes, near);
}

pages pages::allocate(std::size_t bytes) {
  const std::size_t size = rounded(bytes);
  const std::size_t slack = size < huge_page_bytes ? 0 : huge_page_bytes;
  pages made{
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
      size + slack};
  if (slack == 0) return made;

  // Only whole, aligned huge pages can be had.
  const std::span all = made.bytes_;
  const auto address = reinterpret_cast<std::uintptr_t>(all.data());
  const std::size_t head = multiple_of(huge_page_bytes, address) - address;
  made.bytes_ = all.subspan(head, size);
  if (head > 0) munmap(all.data(), head);
  munmap(all.data() + head + size, slack - head);
  madvise(made.bytes_.data(), size, MADV_HUGEPAGE);
  return made;
}

void pages::discard(std::span<std::byte> unused) noexcept {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* first = unused.data();
  std::size_t size = unused.size();
  if (std::align(page, page, first, size) != nullptr)
    madvise(first, size / page * page, MADV_DONTNEED);
}

pages::pages(void* mapped, std::size_t bytes) : bytes_{static_cast<std::byte*>(mapped), bytes} {
  if (mapped != MAP_FAILED) return;
  const int error = errno;
  throw std::system_error{error, std::system_category(),
                          "mapping " + std::to_string(bytes) + " bytes"};
}

pages::~pages() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace weft::memory
