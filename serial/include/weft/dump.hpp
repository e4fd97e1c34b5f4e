#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <system_error>

#include <weft/export.hpp>

namespace weft {

/// Appends the items of a described buffer to `text`, one to a line, in printable ASCII whatever
/// the bytes hold. On an error, it has appended the sound items that come before the bad one.
/// If an allocation throws, it has appended nothing.
[[nodiscard]] WEFT_EXPORT std::error_code dump(std::span<const std::byte> bytes, std::string& text);

}  // namespace weft
