#pragma once

#include <cstdint>

namespace weft::transport {

/// How bytes move between users' buffers with no copy by weft.
enum class direct_way : std::uint8_t {
  none,
  /// The receiver registers its buffer, and the sender writes there ahead of the packet that says
  /// so. For a device that checks a key on every access, and delivers nothing after a failure.
  remote_writes,
  /// A packet announces the bytes, and they follow it as a message of their own, for which the
  /// receiver posts its buffer. So it counts them itself, and no key exists.
  bodies,
};

}  // namespace weft::transport
