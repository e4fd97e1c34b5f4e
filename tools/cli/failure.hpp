#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

#include <weft/weft.hpp>

#include "settings.hpp"

namespace weft::tool {

/// Ends the program with one line and a status.
struct failure : std::runtime_error {
  failure(exit_status code, const std::string& line) : runtime_error{line}, status{code} {}

  /// What was mistyped is bad usage. What went wrong while running is a failure.
  [[nodiscard]] static failure from(const std::exception& error) {
    if (const auto* known = dynamic_cast<const failure*>(&error)) return *known;
    const auto* coded = dynamic_cast<const std::system_error*>(&error);
    if (coded != nullptr && coded->code() == asio::error::eof) {
      return {failed, "the server closed the connection"};
    }
    const bool mistyped = coded != nullptr && (coded->code() == errc::bad_address ||
                                               coded->code() == errc::unknown_transport);
    return {mistyped ? bad_usage : failed, error.what()};
  }

  exit_status status;
};

}  // namespace weft::tool
