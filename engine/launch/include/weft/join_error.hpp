#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

#include <weft/export.hpp>

namespace weft {

/// The ways in which `async_join` fails, other than `operation_aborted`. Its `error_code` compares
/// equal to one of these, and its `message()` has the particulars, such as which rank and why.
enum class join_errc : std::uint8_t {
  bad_option = 1,   ///< The interface, transport or timeout makes no sense here.
  pmix_missing,     ///< There is a launcher, but it, this host or this build of weft has no PMIx.
  launcher_failed,  ///< A PMIx call failed.
  rank_failed,      ///< Another rank died, or could not join.
  unreachable,      ///< This rank could not listen, or could not connect to another.
  timed_out,        ///< Some rank had not joined within `join_options::timeout`.
  out_of_step,      ///< Another join of this process is pending, or was cut short.
};

[[nodiscard]] WEFT_EXPORT const std::error_category& join_category() noexcept;

[[nodiscard]] inline std::error_condition make_error_condition(join_errc kind) noexcept {
  return {static_cast<int>(kind), join_category()};
}

}  // namespace weft

template <>
struct std::is_error_condition_enum<weft::join_errc> : std::true_type {};
