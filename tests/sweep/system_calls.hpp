// Stands between the C library and weft, Asio and libfabric, to make system calls fail.
#pragma once

#include <cstddef>

namespace weft::sweep {

/// The pages that `mmap` has given, less those that `munmap` has taken back.
[[nodiscard]] std::ptrdiff_t mapped_pages() noexcept;

}  // namespace weft::sweep
