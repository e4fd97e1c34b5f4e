#include "blame.hpp"

#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "injection.hpp"

namespace weft::sweep {
namespace {

std::uintptr_t libfabric_code = 0;
std::size_t libfabric_code_size = 0;

std::array<const void*, 64> failed_callers{};
std::size_t failed_caller_count = 0;

int look_at_object(dl_phdr_info* object, std::size_t /*size*/, void* /*context*/) {
  if (!std::string_view{object->dlpi_name}.contains("/libfabric.so")) return 0;
  for (const auto& segment : std::span{object->dlpi_phdr, object->dlpi_phnum}) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    libfabric_code = object->dlpi_addr + segment.p_vaddr;
    libfabric_code_size = segment.p_memsz;
  }
  return 1;
}

}  // namespace

void locate_libfabric() {
  dl_iterate_phdr(look_at_object, nullptr);
  (void)libfabric_caller();  // The first backtrace loads the unwinder.
}

const void* libfabric_caller() noexcept {
  const sheltered unwinding;
  std::array<void*, 48> frames{};
  auto depth = static_cast<std::size_t>(backtrace(frames.data(), frames.size()));
  for (; depth > 1; --depth) {
    const auto inner = reinterpret_cast<std::uintptr_t>(frames[depth - 2]);
    if (inner - libfabric_code < libfabric_code_size) return frames[depth - 1];
  }
  return nullptr;
}

void note_failed_malloc() noexcept {
  const void* caller = libfabric_caller();
  if (caller == nullptr || failed_caller_count == failed_callers.size()) return;
  failed_callers[failed_caller_count++] = caller;
}

bool malloc_failed_under(const void* caller) noexcept {
  return std::ranges::count(std::span{failed_callers}.first(failed_caller_count), caller) > 0;
}

}  // namespace weft::sweep
