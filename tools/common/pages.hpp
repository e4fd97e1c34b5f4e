#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>

namespace weft::tool {

using pages = std::unique_ptr<std::byte, decltype(&std::free)>;

/// Ordinary heap memory for timed messages, already touched. Throws `std::runtime_error`.
[[nodiscard]] inline pages allocate_pages(std::size_t size) {
  constexpr std::size_t page = 4096;
  const std::size_t bytes = (std::max<std::size_t>(size, 1) + page - 1) / page * page;
  pages made{static_cast<std::byte*>(std::aligned_alloc(page, bytes)), &std::free};
  if (!made) throw std::runtime_error{fmt::format("no memory for {} bytes of messages", bytes)};
  std::memset(made.get(), 0, bytes);
  return made;
}

}  // namespace weft::tool
