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

  /// For the `std::exception` that is being handled. What was mistyped is bad usage. What went
  /// wrong while running is a failure.
  [[nodiscard]] static failure current() try { throw; } catch (const failure& known) {
    return known;
  } catch (const std::system_error& error) {
    if (error.code() == asio::error::eof) return {failed, "the server closed the connection"};
    const bool mistyped =
        error.code() == errc::bad_address || error.code() == errc::unknown_transport;
    return {mistyped ? bad_usage : failed, error.what()};
  } catch (const std::exception& error) {
    return {failed, error.what()};
  }

  exit_status status;
};

}  // namespace weft::tool
