// The two errors that users compare with Asio's own.
#pragma once

#include <system_error>

#include <asio/error.hpp>

namespace weft::detail {

[[nodiscard]] inline std::error_code end_of_file() noexcept { return asio::error::eof; }
[[nodiscard]] inline std::error_code aborted() noexcept { return asio::error::operation_aborted; }

}  // namespace weft::detail
