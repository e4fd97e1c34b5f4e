#pragma once

namespace weft::transport::fabric {

/// Points the loaded libfabric's own imports of six system calls at versions that mend two faults.
/// Nobody else's calls change.
///
/// - It opens descriptors that survive `exec`, and has no way to tell which they are. Setting the
///   flag afterwards would leave a gap for another thread's `posix_spawn`.
/// - When a send on a stream fails, it goes on with the next. The other side then parses payload as
///   headers, and some of those crash it. So a failed send shuts the stream down.
///
/// `inside` is any address in the library. Throws `std::system_error`.
void mend_imports(const void* inside);

}  // namespace weft::transport::fabric
