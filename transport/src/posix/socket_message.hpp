#pragma once

#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>

namespace weft::transport {

/// What `sendmsg` and `recvmsg` take: some bytes, and room for one `Attachment` to them.
template <class Attachment>
class socket_message {
 public:
  explicit socket_message(std::span<const std::byte> bytes) noexcept
      : content_{const_cast<std::byte*>(bytes.data()), bytes.size()} {
    header.msg_iov = &content_;
    header.msg_iovlen = 1;
    header.msg_control = control_.data();
    header.msg_controllen = CMSG_LEN(sizeof(Attachment));
  }
  socket_message(const socket_message&) = delete;
  socket_message& operator=(const socket_message&) = delete;
  ~socket_message() = default;

  /// One of these comes before sending.
  void attach(int level, int type, Attachment value) noexcept {
    control().cmsg_len = CMSG_LEN(sizeof value);
    control().cmsg_level = level;
    control().cmsg_type = type;
    std::memcpy(CMSG_DATA(&control()), &value, sizeof value);
  }
  void attach_nothing() noexcept { header.msg_controllen = 0; }

  /// After receiving.
  [[nodiscard]] std::optional<Attachment> attached(int type) noexcept {
    if (header.msg_controllen == 0 || control().cmsg_type != type) return std::nullopt;
    Attachment value{};
    std::memcpy(&value, CMSG_DATA(&control()), sizeof value);
    return value;
  }

  msghdr header{};

 private:
  cmsghdr& control() noexcept { return *reinterpret_cast<cmsghdr*>(control_.data()); }

  iovec content_;
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(Attachment))> control_{};
};

}  // namespace weft::transport
