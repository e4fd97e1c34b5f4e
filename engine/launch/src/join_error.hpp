#pragma once

#include <string>
#include <system_error>

#include <weft/join_error.hpp>

namespace weft::detail {

/// An error of that kind whose `message()` is `text`.
[[nodiscard]] std::error_code join_error(join_errc kind, std::string text);

}  // namespace weft::detail
