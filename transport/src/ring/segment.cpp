#include "segment.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include <weft/error.hpp>

namespace weft::transport::ring {
namespace {

constexpr int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
// F_SEAL_EXEC, which the kernel adds by itself where `vm.memfd_noexec` is set.
constexpr int exec_seal = 0x20;

std::size_t segment_bytes() noexcept { return page_bytes() + (2 * ring_bytes); }

void must_have_memory(bool had) {
  if (!had) throw std::system_error{errc::shared_memory_exhausted};
}

memory::pages reserve_addresses(std::size_t bytes) {
  void* reserved = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  must_have_memory(reserved != MAP_FAILED);
  return {reserved, bytes};
}

}  // namespace

std::size_t page_bytes() noexcept { return static_cast<std::size_t>(getpagesize()); }

descriptor segment::create() {
  // Growing a file past this limit does not just fail: it raises SIGXFSZ.
  rlimit largest_file{};
  must_have_memory(getrlimit(RLIMIT_FSIZE, &largest_file) == 0 &&
                   largest_file.rlim_cur >= segment_bytes());
  descriptor file{memfd_create("weft-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create"};
  must_have_memory(ftruncate(file.get(), static_cast<off_t>(segment_bytes())) == 0);
  checked(fcntl(file.get(), F_ADD_SEALS, seals), "sealing shared memory");
  return file;
}

segment::segment(const descriptor& file, side mine)
    : mapped_{reserve_addresses(page_bytes() + (4 * ring_bytes))} {
  struct stat about{};
  if ((fcntl(file.get(), F_GET_SEALS) & ~exec_seal) != seals || fstat(file.get(), &about) != 0 ||
      static_cast<std::size_t>(about.st_size) != segment_bytes()) {
    throw std::system_error{errc::protocol_violation};
  }

  std::byte* next = mapped_.bytes().data();
  const auto map = [&](std::size_t offset, std::size_t bytes) {
    must_have_memory(mmap(next, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(),
                          static_cast<off_t>(offset)) != MAP_FAILED);
    return std::exchange(next, next + bytes);
  };
  const auto map_ring = [&](std::size_t index) {
    std::byte* first = map(page_bytes() + (index * ring_bytes), ring_bytes);
    map(page_bytes() + (index * ring_bytes), ring_bytes);
    return first;
  };
  const auto index = static_cast<std::size_t>(mine);
  std::byte* head = map(0, page_bytes());
  mine_ = reinterpret_cast<signals*>(head) + index;
  theirs_ = reinterpret_cast<signals*>(head) + (1 - index);
  outgoing_ = map_ring(index);
  incoming_ = map_ring(1 - index);
  for (std::byte* touched : {head, outgoing_, incoming_}) {
    must_have_memory(populate(touched, page_bytes()));
  }
}

bool populate(std::byte* first, std::size_t bytes) noexcept {
  return madvise(first, bytes, MADV_POPULATE_WRITE) == 0;
}

void depopulate(std::byte* first, std::size_t bytes) noexcept {
  madvise(first, bytes, MADV_REMOVE);
}

}  // namespace weft::transport::ring
