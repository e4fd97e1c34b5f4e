#pragma once

namespace weft::detail {

/// Whether a PMIx launcher started this process. Throws `std::system_error` if another kind started
/// it as one of several, which would otherwise each take themselves for the whole job.
[[nodiscard]] bool has_launcher();

/// The right to speak to the launcher. Its exchanges are matched across ranks by their order alone,
/// so one join at a time has it, and one that ends out of step with the others never gives it back.
namespace launcher_turn {

/// Throws `std::system_error`.
void take();
void give_back() noexcept;

}  // namespace launcher_turn
}  // namespace weft::detail
