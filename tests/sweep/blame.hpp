// libfabric itself crashes or leaks after some of its allocations fail, and no caller can prevent
// that. This tells those cases from weft's: they happen within the very call that met the failure.
#pragma once

namespace weft::sweep {

/// Once libfabric is loaded, if it is going to be.
void locate_libfabric();

/// The place from which this thread has called libfabric. Null if it is not in there.
[[nodiscard]] const void* libfabric_caller() noexcept;

void note_failed_malloc() noexcept;
/// Whether a `malloc` has failed in libfabric when it was called from `caller`.
[[nodiscard]] bool malloc_failed_under(const void* caller) noexcept;

}  // namespace weft::sweep
